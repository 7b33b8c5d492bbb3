#include "apply/commands/finish/finish.hpp"

#include <cstdio>

#include "apply/commands/status/health.hpp"
#include "apply/engines/registry.hpp"
#include "apply/read/source_state.hpp"
#include "apply/refresh/readiness.hpp"
#include "apply/schema/keeper.hpp"
#include "apply/schema/planner.hpp"
#include "apply/store/kept_objects.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {
namespace {

using Weight = SchemaReport::Weight;

// In a script it is a comment, which a line break in a name or a value would end.
void print_line(Occasion occasion, std::string line) {
  for (char& c : line) {
    if (static_cast<uint8_t>(c) < ' ') c = ' ';
  }
  fmt::print("{}{}\n", occasion == Occasion::Scripting ? "-- " : "", line);
  std::fflush(stdout);
}

void require_loaded(const std::vector<Member>& members) {
  for (const Member& member : members) {
    if (member.state == MemberState::Loaded || !reason_to_pass_over(member).empty()) continue;
    throw TryLater(
        "{} is not loaded yet, or waits for a refresh. Finish it after "
        "'synchpoint-apply run --once'.",
        to_string(member.target));
  }
}

void require_own_source(Source& source, const SubscriptionSet& set) {
  if (source.is_feed()) {
    throw UsageError("set {} reads CCDs, which do not have the schema of their origin", set.name);
  }
  if (!set.has_captured_member || source.control->progress().source_id == set.source_id) return;
  throw UsageError("{} is not the source of set {}. Give its own with --source.",
                   source.connection->address().label(), set.name);
}

// Whether a table that has had its rows is to be refreshed or repaired, as after a cascade that the
// log does not show. Its rows would refuse constraints that the source's meet.
bool awaits_repair(const SetChoice& choice) {
  const Target target(choice.target);
  target.require_control_tables();
  const SubscriptionSet set = target.control.require_set(choice.set);
  const std::vector<Member> members = target.control.members(set.name);
  if (!set.synchpoint || !set.active || set.has_parked_member || any_of(members, is_newcomer))
    return false;
  Source source(set, choice.source);
  require_own_source(source, set);
  const Transaction snapshot(source.store(), Access::Snapshot);
  SourceState state = read_source_state(source, set);
  return set.has_unloaded_member || any_of(members, [&](const Member& member) {
           const Registration* table =
               member.is_set_aside() ? nullptr : state.registration_of(member);
           return table != nullptr && (table->shape_level != member.shape_level ||
                                       state.reason_to_refresh(set, member, *table) ||
                                       table->cascade_synchpoint > resume_point(set, member));
         });
}

}  // namespace

SchemaReport finish_schema(const SetChoice& choice, Occasion occasion) {
  ChosenSet found(choice);
  require_loaded(found.chosen);
  Source source(found.set, choice.source);
  require_own_source(source, found.set);
  found.target.session.ask_for_triggers(found.set.fire_triggers);
  SchemaReport report(
      occasion, [occasion](const std::string& line) { print_line(occasion, line); },
      [](const std::string& statements) { fmt::print("{}\n", statements); });
  LockedSet set{found.target, found.set, found.chosen};
  const auto writer = schema_writer(*found.target.connection);
  if (occasion == Occasion::Scripting) report.script(writer->script_preamble());
  bring_schema_in_line(source, set, found.others, report);
  return report;
}

Strings look_for_drift(const SetChoice& choice) {
  const Target target(choice.target);
  if (!target.control.require_set(choice.set).whole_schema) return {};
  try {
    return map_to(finish_schema(choice, Occasion::Looking).entries(), &SchemaReport::Entry::text);
  } catch (const Error& error) {
    // A login that may only read cannot try what the target would take.
    log::debug("cannot look at the schemas: {}", error.what());
    return read_drift(target.store(), choice.set);
  }
}

void print_lists(const SchemaReport& report) {
  for (const auto& [weight, heading] :
       {std::pair{Weight::Due, "Still to do:"},
        {Weight::Listed, "Not carried over:"},
        {Weight::Missing, "Not carried over, so that the application would store other values:"},
        {Weight::Refused, "Refused; try again once these are mended:"}}) {
    if (report.count(weight) > 0) print_line(report.occasion(), heading);
    for (const SchemaReport::Entry& entry : report.entries()) {
      if (entry.weight != weight) continue;
      const bool can_be_waived = weight > Weight::Listed && !entry.name.empty();
      print_line(report.occasion(),
                 "  " + entry.text +
                     (can_be_waived ? fmt::format(" [--without {}]", shell_word(entry.name)) : ""));
    }
  }
}

ExitCode finish(const RunRequest& run, const SetChoice& choice, bool print_sql,
                const Strings& waived) {
  if (!print_sql && awaits_repair(choice)) {
    if (const ExitCode code = run_once(run, Goal::Refreshed); code != ExitCode::Done) return code;
  }
  SchemaReport report =
      finish_schema(choice, print_sql ? Occasion::Scripting : Occasion::Finishing);
  report.waive(waived);
  print_lists(report);
  const int64_t missing = report.count(Weight::Missing);
  const int64_t refused = report.count(Weight::Refused);
  print_line(
      report.occasion(),
      fmt::format("set {}: {} {}, {} not carried over, {} refused", choice.set, report.steps(),
                  print_sql ? "to add" : "added", report.count(Weight::Listed) + missing, refused));
  // Last, since the cut-over follows an exit code of 0.
  const ExitCode health = check_health(
      {.target = choice.target,
       .source = choice.source,
       .set = choice.set,
       .concern = Concern::Failures,
       .tables = choice.tables.empty() ? std::vector<TableName>()
                                       : map_to(ChosenSet(choice).chosen, &Member::source)});
  return missing + refused > 0 ? ExitCode::Failed : health;
}

}  // namespace synchpoint::apply
