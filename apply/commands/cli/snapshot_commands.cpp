#include "apply/commands/cli/commands.hpp"
#include "apply/commands/cli/flags.hpp"
#include "apply/commands/snapshot/commands.hpp"

namespace synchpoint::apply {
namespace {

ExitCode run_snapshot(const Arguments& arguments) {
  const std::string folder = arguments.required("to");
  catch_stop_signals();
  if (arguments.selection().empty() && arguments.optional_address("target")) {
    for (const char* flag : {"column", "columns", "exclude-column", "exclude", "where", "mask"}) {
      if (arguments.has(flag))
        throw UsageError("--{} needs tables to be named; a set has its own columns", flag);
    }
    write_snapshot(set_choice(arguments), folder, arguments.has("whole-schema"),
                   wait_of(arguments));
  } else {
    write_snapshot(arguments.address("source"), arguments.required("set"), table_request(arguments),
                   folder, arguments.has("whole-schema"), wait_of(arguments));
  }
  return ExitCode::Done;
}

ExitCode run_load(const Arguments& arguments) {
  load_snapshot({.folder = arguments.required("from"),
                 .target = arguments.address("target"),
                 .source = arguments.optional_address("source"),
                 .set = arguments.optional("set"),
                 .qualifier = arguments.optional("qualifier"),
                 .replace = arguments.has("replace"),
                 .target_schema = arguments.optional("target-schema"),
                 .target_prefix = arguments.optional("target-prefix").value_or(""),
                 .lowercase_names = arguments.has("lowercase-names"),
                 .fire_triggers = arguments.has("fire-triggers"),
                 .whole_schema = arguments.has("whole-schema")});
  return ExitCode::Done;
}

ExitCode run_release(const Arguments& arguments) {
  release_snapshot(arguments.required("from"), arguments.optional_address("source"));
  return ExitCode::Done;
}

}  // namespace

Command snapshot_command() {
  return {
      "snapshot",
      "Write a set's schema and rows to files, from which targets can be loaded",
      "--set NAME --to FOLDER (--source URL (TABLE... | --all | --match PATTERN) | --target URL) "
      "[FLAGS]",
      "--source postgresql://dba@db1/shop --set shop --all --to shop-snapshot",
      true,
      with_selection_flags(
          "every registered table",
          {{"source", "URL", "the source database (or SYNCHPOINT_SOURCE)"},
           shared_flag("distribution"),
           {"target", "URL", "with no table named: take the set's tables and columns from here"},
           shared_flag("set"),
           {"to", "FOLDER", "a new or empty folder"},
           shared_flag("columns"),
           shared_flag("exclude-column"),
           shared_flag("column"),
           shared_flag("mask"),
           shared_flag("where"),
           {"whole-schema", "",
            "put indexes, constraints and the rest in the scripts, and have load make them"},
           shared_flag("wait")}),
      run_snapshot};
}

Command load_command() {
  return {"load",
          "Make a set from a snapshot's files; it then mirrors from there",
          "--target URL --from FOLDER [FLAGS]",
          "--target sqlite:shop.db --from shop-snapshot",
          false,
          {shared_flag("target"),
           shared_flag("from"),
           shared_flag("source"),
           shared_flag("distribution"),
           {"set", "NAME", "in place of the snapshot's name for it"},
           shared_flag("qualifier"),
           shared_flag("replace"),
           shared_flag("target-schema"),
           shared_flag("target-prefix"),
           shared_flag("lowercase-names"),
           shared_flag("fire-triggers"),
           shared_flag("whole-schema")},
          run_load};
}

Command release_command() {
  return {"release",
          "Let the source prune the changes that it keeps for a snapshot",
          "--from FOLDER [FLAGS]",
          "--from shop-snapshot",
          false,
          {shared_flag("from"), shared_flag("source"), shared_flag("distribution")},
          run_release};
}

}  // namespace synchpoint::apply
