#include "apply/commands/cli/commands.hpp"
#include "apply/commands/cli/flags.hpp"
#include "apply/commands/definition/commands.hpp"
#include "apply/commands/sets/commands.hpp"
#include "apply/commands/sets/uninstall.hpp"
#include "apply/subscribe/options.hpp"

namespace synchpoint::apply {
namespace {

ExitCode run_subscribe(const Arguments& arguments) {
  for (const char* other : {"replace", "await-load", "refresh-only"})
    refuse_together(arguments, other, "already-loaded");
  refuse_together(arguments, "await-load", "refresh-only");
  refuse_together(arguments, "into", "target-prefix");
  if (arguments.has("as-of") && !arguments.has("already-loaded"))
    throw UsageError("--as-of needs --already-loaded");
  if (arguments.has("wait") && !arguments.has("await-load"))
    throw UsageError("--wait needs --await-load");
  arguments.number("refresh-order", 0);  // only a definition file may have a negative one
  SubscribeRequest request{.source = arguments.address("source"),
                           .target = arguments.address("target"),
                           .set = arguments.required("set"),
                           .wait = wait_of(arguments)};
  read_options(arguments, request);
  request.tables.selection = arguments.required_selection();
  if (request.tables.refresh_only && request.already_loaded)
    throw UsageError("a base aggregate has no first load, so --already-loaded does not apply");
  const std::vector<TableName> targets = subscribe(request);
  if (request.await_load) await_capture_of(request, targets);
  return ExitCode::Done;
}

ExitCode run_park(const Arguments& arguments) {
  park(set_choice(arguments));
  return ExitCode::Done;
}

ExitCode run_unsubscribe(const Arguments& arguments) {
  const SetChoice choice = set_choice(arguments);
  unsubscribe(choice, arguments.has("force"));
  uninstall_if_unused(choice.target);
  return ExitCode::Done;
}

ExitCode run_resume(const Arguments& arguments) {
  resume(set_choice(arguments), arguments.has("accept-gap"));
  return ExitCode::Done;
}

Command on_members(const char* name, const char* summary, ExitCode (*run)(const Arguments&)) {
  return {name,
          summary,
          "--target URL --set NAME [TABLE...]",
          "--target sqlite:shop.db --set shop orders",
          true,
          {shared_flag("target"), shared_flag("source"), shared_flag("distribution"),
           shared_flag("set")},
          run};
}

ExitCode run_export(const Arguments& arguments) {
  const auto path = arguments.optional("to");
  export_definition(arguments.address("target"), arguments.required("set"),
                    path == "-" ? std::nullopt : path);
  return ExitCode::Done;
}

ExitCode run_define(const Arguments& arguments) {
  refuse_together(arguments, "replace", "already-loaded");
  const std::string path = arguments.required("from");
  define({.path = path,
          .target = arguments.address("target"),
          .source = arguments.optional_address("source"),
          .set = arguments.optional("set"),
          .dry_run = arguments.has("dry-run"),
          .replace = arguments.has("replace"),
          .already_loaded = arguments.has("already-loaded"),
          .accepts_gaps = arguments.has("accept-gap")});
  return ExitCode::Done;
}

}  // namespace

Command subscribe_command() {
  std::vector<Flag> flags{{"source", "URL", "the source database (or SYNCHPOINT_SOURCE)"},
                          shared_flag("distribution"),
                          shared_flag("target"),
                          shared_flag("control"),
                          shared_flag("set")};
  for (const bool of_members : {true, false}) {
    for (const Option& option : all_options()) {
      if (option.is_of_members() == of_members) flags.push_back(option.flag);
    }
  }
  flags.push_back(shared_flag("wait"));
  return {"subscribe",
          "Add tables to a set, creating the set and missing target tables",
          "--source URL --target URL --set NAME (TABLE... | --all | --match PATTERN) [FLAGS]",
          "--source postgresql://dba@db1/shop --target sqlite:shop.db --set shop --all",
          true,
          with_selection_flags("every registered table", std::move(flags)),
          run_subscribe};
}

Command unsubscribe_command() {
  Command command =
      on_members("unsubscribe", "Remove a set, or some of its tables; the target's tables stay",
                 run_unsubscribe);
  command.flags.push_back(
      {"force", "", "even if the source cannot be reached, or a replica has changes to upload"});
  return command;
}

Command park_command() {
  return on_members("park", "Leave a set's tables, or some of them, out of its cycles", run_park);
}

Command resume_command() {
  Command command =
      on_members("resume", "Bring parked tables back, or go on after a gap", run_resume);
  command.flags.push_back(
      {"accept-gap", "", "record which changes a history or a replica has lost, and go on"});
  return command;
}

Command export_command() {
  return {
      "export",
      "Write a set's whole definition as a text file",
      "--target URL --set NAME [--to FILE]",
      "--target sqlite:shop.db --set shop --to shop.set",
      false,
      {shared_flag("target"), shared_flag("set"), {"to", "FILE", "in place of standard output"}},
      run_export};
}

Command define_command() {
  return {"define",
          "Make a set match a definition file",
          "--from FILE --target URL [--source URL] [--set NAME] [--dry-run] [FLAGS]",
          "--from shop.set --target sqlite:test.db --dry-run",
          false,
          {{"from", "FILE", "the definition"},
           shared_flag("target"),
           shared_flag("control"),
           {"source", "URL", "in place of the file's (or SYNCHPOINT_SOURCE)"},
           shared_flag("distribution"),
           {"set", "NAME", "in place of the file's"},
           {"dry-run", "", "show what would change and be refreshed, and change nothing"},
           shared_flag("replace"),
           {"already-loaded", "", "keep those rows, and apply only changes"},
           {"accept-gap", "", "let it remove a history or a replica, or make one anew"}},
          run_define};
}

}  // namespace synchpoint::apply
