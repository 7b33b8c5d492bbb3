#include "apply/commands/cli/commands.hpp"
#include "apply/commands/cli/flags.hpp"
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
          {shared_flag("target"), shared_flag("source"), shared_flag("set")},
          run};
}

}  // namespace

Command subscribe_command() {
  std::vector<Flag> flags{{"source", "URL", "the source database (or SYNCHPOINT_SOURCE)"},
                          shared_flag("target"),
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

}  // namespace synchpoint::apply
