#include "apply/define/commands.hpp"
#include "apply/run/run.hpp"
#include "common/cli/program.hpp"

namespace synchpoint::apply {
namespace {

constexpr int64_t kDefaultWaitSeconds = 30;
constexpr int64_t kDefaultJobs = 2;

void refuse_together(const Arguments& arguments, const std::string& one, const std::string& other) {
  if (arguments.has(one) && arguments.has(other))
    throw UsageError("give --{} or --{}, not both", one, other);
}

RunRequest run_request(const Arguments& arguments) {
  return {arguments.address("target"),
          arguments.optional_address("source"),
          arguments.optional("qualifier"),
          arguments.optional("set"),
          std::chrono::seconds(arguments.number("wait", 0).value_or(kDefaultWaitSeconds)),
          static_cast<size_t>(arguments.number("jobs", 1).value_or(kDefaultJobs))};
}

SetChoice set_choice(const Arguments& arguments) {
  return {arguments.address("target"), arguments.optional_address("source"),
          arguments.required("set"), arguments.tables(), arguments.has("source")};
}

ExitCode subscribe_command(const Arguments& arguments) {
  refuse_together(arguments, "replace", "already-loaded");
  refuse_together(arguments, "into", "target-prefix");
  if (const auto kind = arguments.optional("as"); kind && *kind != "copy") {
    throw UsageError("--as takes the kind of target, and the only kind is 'copy'");
  }
  subscribe({.source = arguments.address("source"),
             .target = arguments.address("target"),
             .set = arguments.required("set"),
             .qualifier = arguments.optional("qualifier"),
             .selection = arguments.required_selection(),
             .replace = arguments.has("replace"),
             .already_loaded = arguments.has("already-loaded"),
             .into = arguments.optional("into"),
             .target_schema = arguments.optional("target-schema"),
             .target_prefix = arguments.optional("target-prefix").value_or(""),
             .lowercase_names = arguments.has("lowercase-names"),
             .excluded_columns = arguments.all("exclude-column"),
             .columns = arguments.all("column")});
  return ExitCode::Done;
}

ExitCode run_command(const Arguments& arguments) {
  if (arguments.has("once")) {
    return run_once(run_request(arguments),
                    arguments.has("catch-up") ? Goal::Committed : Goal::Captured);
  }
  if (arguments.has("catch-up")) throw UsageError("--catch-up needs --once");
  run_daemon(run_request(arguments));
  return ExitCode::Done;
}

ExitCode refresh_command(const Arguments& arguments) {
  const RunRequest request = run_request(arguments);
  const SetChoice choice = set_choice(arguments);
  order_refresh(choice);
  const bool later = arguments.has("later");
  const ExitCode code = later ? ExitCode::Done : run_once(request, Goal::Refreshed);
  if (code == ExitCode::Done)
    fmt::print("set {}: {}\n", choice.set, later ? "flagged for a refresh" : "refreshed");
  return code;
}

ExitCode unsubscribe_command(const Arguments& arguments) {
  unsubscribe(set_choice(arguments), arguments.has("force"));
  return ExitCode::Done;
}

ExitCode park_command(const Arguments& arguments) {
  park(set_choice(arguments));
  return ExitCode::Done;
}

ExitCode resume_command(const Arguments& arguments) {
  resume(set_choice(arguments));
  return ExitCode::Done;
}

Command subscribe_entry(const Flag& target, const Flag& set) {
  return {
      "subscribe",
      "Add registered tables to a set, creating the set and missing target tables",
      "--source URL --target URL --set NAME (TABLE... | --all | --match PATTERN) [FLAGS]",
      "--source postgresql://dba@db1/shop --target sqlite:shop.db --set shop --all",
      true,
      with_selection_flags(
          "every registered table",
          {{"source", "URL", "the source database (or SYNCHPOINT_SOURCE)"},
           target,
           set,
           {"qualifier", "NAME", "which Apply runs the set (default)"},
           {"as", "KIND", "the kind of target: copy"},
           {"replace", "", "replace the rows that existing target tables hold"},
           {"already-loaded", "", "keep those rows, and apply only changes"},
           {"into", "NAME", "the target table's name"},
           {"target-schema", "NAME", "put the target tables in this schema"},
           {"target-prefix", "TEXT", "begin the target tables' names with this"},
           {"lowercase-names", "", "give tables and columns lower-case names"},
           {"exclude-column", "TABLE.COLUMN", "leave a column out", true},
           {"column", "NAME=EXPRESSION", "add or replace a column, in the source's SQL", true}}),
      subscribe_command};
}

Program program() {
  const Flag target{"target", "URL", "the target database (or SYNCHPOINT_TARGET)"};
  const Flag source{"source", "URL", "in place of the address that the set remembers"};
  const Flag set{"set", "NAME", "the subscription set"};
  const Flag wait{"wait", "SECONDS", "how long to wait for Capture's answer (30)"};
  const Flag jobs{"jobs", "N", "how many tables, or parts of one, to copy at once (2)"};
  const std::string example = "--target sqlite:shop.db";
  return {"synchpoint-apply",
          "Carries captured changes to copies in PostgreSQL, MariaDB, MySQL and SQLite.",
          {subscribe_entry(target, set),
           {"run",
            "Apply changes, as a daemon or once",
            "--target URL [FLAGS]",
            example + " --once",
            false,
            {target,
             source,
             {"qualifier", "NAME", "run the sets of this qualifier (default)"},
             {"set", "NAME", "run only this set"},
             {"once", "", "apply what Capture has committed, then exit"},
             {"catch-up", "", "with --once: apply all that the source has committed"},
             wait,
             jobs},
            run_command},
           {"refresh",
            "Replace the rows of a set, or of some tables, with the source's",
            "--target URL --set NAME [TABLE...] [FLAGS]",
            example + " --set shop orders",
            true,
            {target, source, set, {"later", "", "only flag them for the next cycle"}, wait, jobs},
            refresh_command},
           {"park",
            "Leave a set's tables, or some of them, out of its cycles",
            "--target URL --set NAME [TABLE...]",
            example + " --set shop orders",
            true,
            {target, source, set},
            park_command},
           {"resume",
            "Bring parked tables back, with a refresh",
            "--target URL --set NAME [TABLE...]",
            example + " --set shop orders",
            true,
            {target, source, set},
            resume_command},
           {"unsubscribe",
            "Remove a set, or some of its tables; the target's tables stay",
            "--target URL --set NAME [TABLE...]",
            example + " --set shop",
            true,
            {target, source, set, {"force", "", "even if the source cannot be reached"}},
            unsubscribe_command}}};
}

}  // namespace
}  // namespace synchpoint::apply

int main(int argc, char** argv) {
  return synchpoint::run_program(synchpoint::apply::program, {argv + 1, argv + argc});
}
