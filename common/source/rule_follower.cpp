#include "common/source/rule_follower.hpp"

#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/layout.hpp"
#include "common/db/transaction.hpp"
#include "common/source/installation.hpp"
#include "common/source/register_store.hpp"
#include "common/source/registering.hpp"
#include "common/source/restart.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kRetryInterval = std::chrono::seconds(10);
constexpr Duration kLockWait = std::chrono::seconds(1);

// The names under which a table is wanted, whichever table it is.
std::set<TableName> claimed_names(const Registrations& registered) {
  std::set<TableName> names;
  for (const auto& [id, registration] : registered) {
    names.insert(registration.source);
    names.insert(registration.former_names.begin(), registration.former_names.end());
  }
  return names;
}

const RegisterRule* rule_for(const std::vector<RegisterRule>& rules, const TableName& table) {
  return find_by(
      rules, [&table](const Rule& rule) { return rule.covers(table); }, true);
}

}  // namespace

std::vector<RuleFollower::Newcomer> RuleFollower::newcomers(const Registrations& registered) const {
  const std::vector<RegisterRule> rules = read_rules(store_);
  if (rules.empty() && !any_of(registered, [](const auto& entry) {
        return !entry.second.holds_name() || !entry.second.former_names.empty();
      }))
    return {};
  std::set<TableName> known;
  const bool has_ccds = !source_.is_distributed() || open_control_tables(source_, Side::Source);
  for (const Registrations& all :
       {registered, has_ccds ? read_ccd_register(source_) : Registrations()}) {
    for (const auto& [id, registration] : all) {
      if (registration.holds_name()) known.insert(registration.source);
    }
  }
  const std::set<TableName> claimed = claimed_names(registered);
  std::vector<Newcomer> found;
  for (const SourceTable& table : engine_.user_tables()) {
    if (known.contains(table.name)) continue;
    if (claimed.contains(table.name)) {
      found.push_back({table});
    } else if (const RegisterRule* rule = table.implied ? rule_for(rules, table.name) : nullptr) {
      found.push_back({table, rule->options});
    }
  }
  return found;
}

void RuleFollower::take_in(const Newcomer& newcomer) {
  const TableName& table = newcomer.table.name;
  Source source = open_(source_.address());
  Connection& connection = source.store();
  const auto lock = await_lock(connection, kDefinitionsLock, kLockWait);
  if (!lock) throw TryLater("a register or unregister is at work");
  const Registrations registered = read_register(connection);
  const Registration* predecessor = find_predecessor(registered, table);
  // An unregister may have excluded it meanwhile.
  if (predecessor == nullptr && rule_for(read_rules(connection), table) == nullptr) return;

  RegisterPlan plan = plan_request(source, {{.tables = {quote(table)}}, newcomer.options});
  if (const Strings errors = texts_of(plan.findings, Finding::Severity::Error); !errors.empty())
    throw Failure("{}", errors.front());
  if (!plan.renames.empty()) rename_registrations(source, plan.renames);
  PlannedTable& planned = plan.tables.at(0);
  if (planned.already_registered) return;
  if (predecessor != nullptr) planned.registration.recapture = predecessor->recapture;
  drop_stray_cd_tables(connection);
  Strings notes = store_registration(source, planned.registration, planned.replaces);
  notes.insert(notes.begin(),
               fmt::format("registered {}, {}", to_string(table),
                           predecessor != nullptr ? "which has taken a registered table's name"
                                                  : "by a rule"));
  trace(store_, log::Level::Info, join(notes, "; "));
}

std::optional<std::string> RuleFollower::try_to_take_in(const Newcomer& newcomer) {
  const TableName& table = newcomer.table.name;
  if (newcomer.table.unfit) return "it " + *newcomer.table.unfit;
  Refusal& refusal = refusals_[table];
  if (!refusal.retry.passed()) return refusal.reason;
  try {
    take_in(newcomer);
    refusals_.erase(table);
    return std::nullopt;
  } catch (const Error& error) {
    throw_if_stop_requested();
    refusal = {error.what(),
               Deadline(error.code() == ExitCode::TryLater ? kRetryInterval / 5 : kRetryInterval)};
    return refusal.reason;
  }
}

// Under a new level of the register, so that each set looks at the list.
void RuleFollower::publish(const LeftOut& left_out) {
  const LeftOutRows rows = LeftOutRows::of_source(store_);
  const LeftOut before = rows.read();
  if (before == left_out) return;
  Transaction transaction(store_);
  raise_register_level(store_);
  rows.replace(left_out);
  for (const auto& entry : left_out) {
    if (before.contains(entry.first)) continue;
    trace(store_, log::Level::Warning,
          fmt::format("{} is asked for, but is not registered yet: {}", to_string(entry.first),
                      entry.second));
  }
  transaction.commit();
}

// Those whose table and name are both gone, once no set reads them.
void RuleFollower::remove_displaced(const Registrations& registered) {
  for (const auto& [id, registration] : registered) {
    if (!registration.is_displaced() || registration.state != RegistrationState::Dropped ||
        !ControlTables(store_)
             .select("pruncntl", "1",
                     {{"source_owner", registration.source.schema},
                      {"source_table", registration.source.table}})
             .empty())
      continue;
    Source source = open_(source_.address());
    const auto lock = source.store().try_lock(kDefinitionsLock);
    const Registrations now = read_whole_register(source.store());
    if (lock && now.contains(id)) remove_registrations(source, {now.at(id)});
  }
}

void RuleFollower::follow(const Candidates& candidates) {
  const Registrations registered = read_register(store_);
  LeftOut left_out;
  for (const Newcomer& newcomer : newcomers(registered)) {
    const TableName& name = newcomer.table.name;
    const bool is_left_out = newcomer.table.unfit || refusals_.contains(name);
    if (candidates && !candidates->contains(name) && !is_left_out) continue;
    if (auto reason = try_to_take_in(newcomer)) left_out[name] = std::move(*reason);
  }
  std::erase_if(refusals_, [&left_out](auto& entry) { return !left_out.contains(entry.first); });
  publish(left_out);
  remove_displaced(registered);
}

}  // namespace synchpoint::capture
