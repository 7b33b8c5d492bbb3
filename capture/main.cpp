#include "capture/commands/commands.hpp"
#include "capture/commands/status.hpp"
#include "capture/run/runner.hpp"
#include "common/cli/common_flags.hpp"
#include "common/cli/program.hpp"
#include "common/control/layout.hpp"
#include "common/control/place.hpp"
#include "common/engines/registry.hpp"
#include "common/source/pruner.hpp"

namespace synchpoint::capture {
namespace {

RegisterRequest request_from(const Arguments& arguments, TableSelection selection) {
  return {std::move(selection),
          {.before_images = arguments.has("before-images"),
           .update_as_delete_insert = arguments.has("update-as-delete-insert"),
           .skip_unchanged_rows = arguments.has("skip-unchanged-rows"),
           .all_columns = !arguments.has("columns")},
          arguments.optional("columns")};
}

ParameterOverrides overrides_from(const Arguments& arguments) {
  return {.commit_interval = arguments.number("commit-interval", 1),
          .prune_interval = arguments.number("prune-interval", 1),
          .retention_limit = arguments.number("retention-limit", 0),
          .memory_limit = arguments.number("memory-limit", 1),
          .no_prune = arguments.has("no-prune")};
}

ExitCode check_command(const Arguments& arguments) {
  return check(arguments.address("source"), request_from(arguments, arguments.selection()));
}

ExitCode register_command(const Arguments& arguments) {
  const auto act = arguments.has("print-sql") ? print_owner_statements : register_tables;
  const Address source = arguments.address("source");
  act(source, request_from(arguments, arguments.required_selection()));
  return ExitCode::Done;
}

ExitCode run_command(const Arguments& arguments) {
  run(arguments.address("source"),
      {arguments.has("once"), arguments.has("cold"), overrides_from(arguments)});
  return ExitCode::Done;
}

ExitCode prune_command(const Arguments& arguments) {
  const ParameterOverrides overrides = overrides_from(arguments);
  const auto source = connect_source(arguments.address("source"));
  require_source_tables(*source);
  require_own_place(*source, Side::Source);
  const PruneResult result = prune(source->store(), read_parameters(source->store(), overrides));
  fmt::print("pruned {} and {}\n", count_of(result.cd_rows, "CD row"),
             count_of(result.uow_rows, "UOW row"));
  return ExitCode::Done;
}

ExitCode unregister_command(const Arguments& arguments) {
  if (arguments.tables().empty() != arguments.has("rule"))
    throw UsageError("name the tables to unregister, or else a --rule");
  if (arguments.has("rule")) {
    unregister_rules(arguments.address("source"), arguments.all("rule"));
  } else {
    unregister_tables(arguments.address("source"), arguments.tables(), arguments.has("force"));
  }
  return ExitCode::Done;
}

ExitCode uninstall_command(const Arguments& arguments) {
  uninstall_capture(arguments.address("source"), arguments.has("force"));
  return ExitCode::Done;
}

ExitCode distribute_command(const Arguments& arguments) {
  distribute(arguments.address("source"));
  return ExitCode::Done;
}

ExitCode moved_command(const Arguments& arguments) {
  accept_move(arguments.address("source"));
  return ExitCode::Done;
}

// The copy has no sets, and its place in the log was the original's.
ExitCode new_id_command(const Arguments& arguments) {
  accept_copy(arguments.address("source"));
  run(arguments.address("source"), {.once = true, .cold = true});
  return ExitCode::Done;
}

Command run_definition(const Flag& source, const Flag& retention, const std::string& example) {
  return {"run",
          "Capture changes, as a daemon or once",
          "--source URL [FLAGS]",
          example + " --once",
          false,
          {source,
           distribution_flag(),
           {"once", "", "read to the end of the log, then exit"},
           {"cold", "", "start at the end of the log; every target is refreshed"},
           {"no-prune", "", "prune only on a PRUNE signal"},
           {"commit-interval", "MS", "how often to commit"},
           {"prune-interval", "SECONDS", "how often to prune"},
           retention,
           {"memory-limit", "MB", "how many rows to hold before writing them"}},
          run_command};
}

Program program() {
  const Flag source{"source", "URL", "the source database (or SYNCHPOINT_SOURCE)"};
  const Flag distribution = distribution_flag();
  const Flag retention{"retention-limit", "MINUTES", "prune older rows even if a set needs them"};
  const std::string example = "--source postgresql://dba@db1/shop";
  const Command check{"check",
                      "List wrong settings, missing rights and table hazards, each with its fix",
                      "--source URL [TABLE... | --all | --match PATTERN]",
                      example + " --all",
                      true,
                      with_selection_flags("every user table", {source, distribution}),
                      check_command};
  const Command add{
      "register",
      "Choose the tables whose changes can be captured",
      "--source URL (TABLE... | --all | --match PATTERN) [FLAGS]",
      example + " orders customers",
      true,
      with_selection_flags(
          "every user table",
          {source,
           distribution,
           {"columns", "A,B", "capture only these columns"},
           {"before-images", "", "keep each column's old value too"},
           {"update-as-delete-insert", "", "write an update as a delete and an insert"},
           {"skip-unchanged-rows", "", "pass over updates that touch no captured column"},
           {"print-sql", "", "only print what the tables' owner must run"}}),
      register_command};
  const Command remove{
      "unregister",
      "Stop capturing tables, and drop their stored changes",
      "--source URL (TABLE... | --rule PATTERN)",
      example + " orders",
      true,
      {source,
       distribution,
       {"force", "", "even if a set still reads them"},
       {"rule", "PATTERN", "end the rule of an earlier register --match, or '*' for --all", true}},
      unregister_command};
  const Command prune{"prune",
                      "Delete the stored changes that every set has applied",
                      "--source URL [FLAGS]",
                      example,
                      false,
                      {source, distribution, retention},
                      prune_command};
  const Command distribute{"distribute",
                           "Move the control tables and waiting changes to a distribution database",
                           "--source URL --distribution URL",
                           example + " --distribution postgresql://dba@db2/changes",
                           false,
                           {source, distribution},
                           distribute_command};
  const Command moved{
      "moved",        "Say that a source at a new place has taken the old one's place",
      "--source URL", example,
      false,          {source, distribution},
      moved_command};
  const Command new_id{"new-id",       "Make a copy of a source a source of its own",
                       "--source URL", example + "_copy",
                       false,          {source},
                       new_id_command};
  const Command uninstall{
      "uninstall",
      "Remove all of Capture's tables, and its slot, publication or triggers",
      "--source URL [--force]",
      example,
      false,
      {source, distribution, {"force", "", "even if a history or a replica still needs changes"}},
      uninstall_command};
  return {"synchpoint-capture",
          "Reads a database's log, and stores its committed changes in tables.",
          {{"Set up", {add, check}},
           {"Run and watch", {run_definition(source, retention, example), status_command(), prune}},
           {"Move to another database", {distribute, moved, new_id}},
           {"Remove", {remove, uninstall}}}};
}

}  // namespace
}  // namespace synchpoint::capture

int main(int argc, char** argv) {
  return synchpoint::run_program(synchpoint::capture::program, {argv + 1, argv + argc});
}
