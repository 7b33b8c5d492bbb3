#include "capture/run/rule_follower.hpp"

#include <set>
#include "common/capture/installation.hpp"
#include "common/capture/restart.hpp"
#include "common/control/control_tables.hpp"
#include "common/ranges.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kRetryInterval = std::chrono::seconds(10);

// Registering anew drops the CD table, with the last changes of the table that had this name.
bool history_still_needs(Connection& source, const Registration& dropped) {
  return !ControlTables(source)
              .query(
                  "SELECT 1 FROM {pruncntl} WHERE source_owner = ? AND source_table = ? AND "
                  "kept_synchpoint < ?",
                  {dropped.source.schema, dropped.source.table, dropped.cd_new_synchpoint})
              .empty();
}

}  // namespace

std::vector<TableName> RuleFollower::newcomers(const std::vector<RegisterRule>& rules) const {
  std::set<TableName> known;
  for (const Registrations& all : {read_register(source_), read_ccd_register(source_)}) {
    for (const auto& [id, registration] : all) {
      if (registration.state != RegistrationState::Dropped) known.insert(registration.source);
    }
  }
  std::vector<TableName> found;
  for (const SourceTable& table : engine_.user_tables()) {
    if (table.implied && !table.unfit && !known.contains(table.name) &&
        any_of(rules, [&table](const Rule& rule) { return rule.covers(table.name); })) {
      found.push_back(table.name);
    }
  }
  return found;
}

void RuleFollower::take_in(const TableName& table, const RegisterRule& rule) {
  Source source(source_.address());
  const auto lock = source.connection->dialect().try_lock(*source.connection, kDefinitionsLock);
  if (!lock) return;
  // An unregister may have excluded it since the rules were read.
  if (!any_of(read_rules(*source.connection),
              [&table](const Rule& now) { return now.covers(table); }))
    return;
  RegisterPlan plan = plan_request(source, {{.tables = {quote(table)}}, rule.options});
  if (const Finding* error = find_by(plan.findings, &Finding::severity, Finding::Severity::Error)) {
    throw Failure("{}", error->text);
  }
  PlannedTable& planned = plan.tables.at(0);
  if (planned.already_registered ||
      (planned.replaces && history_still_needs(source_, *planned.replaces)))
    return;
  Strings notes = store_registration(source, planned.registration, planned.replaces);
  notes.insert(notes.begin(),
               fmt::format("registered {} by the rule '{}'", to_string(table), rule.pattern));
  trace(source_, log::Level::Info, join(notes, "; "));
}

void RuleFollower::follow() {
  const std::vector<RegisterRule> rules = read_rules(source_);
  if (rules.empty()) return;
  const std::vector<TableName> tables = newcomers(rules);
  std::erase_if(refusals_, [&tables](const auto& entry) { return !contains(tables, entry.first); });
  for (const TableName& table : tables) {
    Refusal& refusal = refusals_[table];
    if (!refusal.retry.passed()) continue;
    try {
      take_in(table, *find_by(
                         rules, [&table](const Rule& rule) { return rule.covers(table); }, true));
      refusals_.erase(table);
    } catch (const Error& error) {
      throw_if_stop_requested();
      refusal.retry =
          Deadline(error.code() == ExitCode::TryLater ? kRetryInterval / 5 : kRetryInterval);
      if (std::exchange(refusal.reason, error.what()) == error.what()) continue;
      trace(source_, log::Level::Warning,
            fmt::format("{} matches a rule, but is not registered yet: {}", to_string(table),
                        error.what()));
    }
  }
}

}  // namespace synchpoint::capture
