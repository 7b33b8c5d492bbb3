#include "apply/cli/commands.hpp"
#include "apply/cli/flags.hpp"
#include "apply/define/commands.hpp"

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
  if (const auto kind = arguments.optional("as"); kind && *kind != "copy") {
    throw UsageError("--as takes the kind of target, and the only kind is 'copy'");
  }
  const SubscribeRequest request{.source = arguments.address("source"),
                                 .target = arguments.address("target"),
                                 .set = arguments.required("set"),
                                 .qualifier = arguments.optional("qualifier"),
                                 .tables = table_request(arguments),
                                 .replace = arguments.has("replace"),
                                 .already_loaded = arguments.has("already-loaded"),
                                 .await_load = arguments.has("await-load"),
                                 .as_of = arguments.optional("as-of"),
                                 .wait = wait_of(arguments),
                                 .refresh_order = arguments.number("refresh-order", 0),
                                 .sleep_minutes = arguments.number("every", 0),
                                 .event_name = arguments.optional("on-event"),
                                 .into = arguments.optional("into"),
                                 .target_schema = arguments.optional("target-schema"),
                                 .target_prefix = arguments.optional("target-prefix").value_or(""),
                                 .lowercase_names = arguments.has("lowercase-names")};
  const std::vector<TableName> targets = subscribe(request);
  if (request.await_load) await_capture_of(request, targets);
  return ExitCode::Done;
}

template <void (*Act)(const SetChoice&)>
ExitCode run_on_set(const Arguments& arguments) {
  Act(set_choice(arguments));
  return ExitCode::Done;
}

ExitCode run_unsubscribe(const Arguments& arguments) {
  unsubscribe(set_choice(arguments), arguments.has("force"));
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
  return {"subscribe",
          "Add tables to a set, creating the set and missing target tables",
          "--source URL --target URL --set NAME (TABLE... | --all | --match PATTERN) [FLAGS]",
          "--source postgresql://dba@db1/shop --target sqlite:shop.db --set shop --all",
          true,
          with_selection_flags(
              "every registered table",
              {{"source", "URL", "the source database (or SYNCHPOINT_SOURCE)"},
               shared_flag("target"),
               shared_flag("set"),
               shared_flag("qualifier"),
               {"as", "KIND", "the kind of target: copy"},
               shared_flag("replace"),
               {"already-loaded", "", "keep those rows, and apply only changes"},
               {"await-load", "", "keep the changes while you dump and load the tables"},
               shared_flag("wait"),
               {"as-of", "SNAPSHOT", "with --already-loaded: what that dump saw"},
               {"refresh-only", "", "copy tables or views whole each time, without Capture"},
               {"refresh-order", "N", "refresh them before those with a higher number, or none"},
               {"into", "NAME", "the target table's name"},
               shared_flag("target-schema"),
               shared_flag("target-prefix"),
               shared_flag("lowercase-names"),
               shared_flag("exclude-column"),
               shared_flag("column"),
               shared_flag("where"),
               {"every", "MINUTES", "run the set at this interval; 0 for continuously"},
               {"on-event", "NAME", "run it when ibmsnap_subs_event has such a row"}}),
          run_subscribe};
}

Command unsubscribe_command() {
  Command command =
      on_members("unsubscribe", "Remove a set, or some of its tables; the target's tables stay",
                 run_unsubscribe);
  command.flags.push_back({"force", "", "even if the source cannot be reached"});
  return command;
}

Command park_command() {
  return on_members("park", "Leave a set's tables, or some of them, out of its cycles",
                    run_on_set<park>);
}

Command resume_command() {
  return on_members("resume", "Bring parked tables back, with a refresh", run_on_set<resume>);
}

}  // namespace synchpoint::apply
