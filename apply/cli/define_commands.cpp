#include "apply/cli/commands.hpp"
#include "apply/cli/flags.hpp"
#include "apply/define/commands.hpp"
#include "apply/define/kind_flags.hpp"
#include "apply/housekeeping/uninstall.hpp"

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
  const KindRequest kind = kind_request(arguments);
  TableRequest tables = table_request(arguments);
  if (kind.form && kind.form->structure == TargetStructure::BaseAggregate) {
    if (arguments.has("already-loaded"))
      throw UsageError("a base aggregate has no first load, so --already-loaded does not apply");
    tables.refresh_only = true;
  }
  const SubscribeRequest request{.source = arguments.address("source"),
                                 .target = arguments.address("target"),
                                 .set = arguments.required("set"),
                                 .qualifier = arguments.optional("qualifier"),
                                 .tables = std::move(tables),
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
                                 .lowercase_names = arguments.has("lowercase-names"),
                                 .kind = kind,
                                 .allow_expiry = arguments.has("allow-expiry"),
                                 .coerce_values = arguments.has("coerce-values")};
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
  return {
      "subscribe",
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
           {"as", "KIND",
            "copy (the default), point-in-time, ccd, base-aggregate, change-aggregate or replica"},
           {"resolver", "RULE",
            "for a replica's conflicts: master (the default), replica, latest, merge, "
            "additive[:A,B] or sql:QUERY"},
           {"complete", "", "a CCD that begins with the source's rows"},
           {"condensed", "", "a CCD with only the latest change to each key"},
           {"uow-columns", "", "a CCD with each transaction's id and actor"},
           {"before-images", "", "a CCD with the values from before each update"},
           {"allow-expiry", "", "let retention_limit prune changes that the set's histories lack"},
           {"key", "A,B", "find the target's rows by these columns"},
           {"group-by", "A,B", "the columns by which an aggregate groups"},
           {"coerce-values", "", "map the zero dates and zero bytes that PostgreSQL cannot hold"},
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
           {"changes-where", "PREDICATE", "only the changes that meet it, in the source's SQL"},
           {"target-where", "PREDICATE", "the rows of a shared table that are this source's"},
           {"every", "MINUTES", "run the set at this interval; 0 for continuously"},
           {"on-event", "NAME", "run it when ibmsnap_subs_event has such a row"}}),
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
