#include "capture/commands/commands.hpp"

#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/layout.hpp"
#include "common/control/place.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/registry.hpp"
#include "common/source/installation.hpp"
#include "common/source/registering.hpp"
#include "common/source/restart.hpp"
#include "common/source/rule_follower.hpp"
#include "common/source/rules.hpp"

namespace synchpoint::capture {
namespace {

constexpr int kPlanAttempts = 3;

// From rows of a set's name and its target's label.
std::string spell_readers(const RowBatch& readers) {
  return join(readers, ", ", [](Row row) {
    return fmt::format("set {} of {}", row[0].value_or(""), row[1].value_or(""));
  });
}

void require_no_readers(Connection& source, const Registration& registration) {
  const RowBatch readers = ControlTables(source).query(
      "SELECT DISTINCT s.set_name, s.target_label FROM {pruncntl} m JOIN {prune_set} s "
      "ON s.target_server = m.target_server AND s.set_name = m.set_name "
      "WHERE m.source_owner = ? AND m.source_table = ?",
      {registration.source.schema, registration.source.table});
  if (readers.empty() || registration.state == RegistrationState::Dropped) return;
  throw UsageError(
      "{} is still read by {}. Run 'synchpoint-apply unsubscribe' there first, or add --force.",
      to_string(registration.source), spell_readers(readers));
}

// A copy can be made again, but a history's changes and a replica's own cannot.
void require_nothing_awaited(Source& source) {
  const ControlTables control(*source.connection);
  const std::string readers = "SELECT s.set_name, s.target_label FROM {prune_set} s WHERE ";
  const std::string of_set = "m.target_server = s.target_server AND m.set_name = s.set_name";
  if (const RowBatch replicas =
          control.query(readers + "EXISTS (SELECT 1 FROM {uploads} m WHERE " + of_set + ")");
      !replicas.empty()) {
    throw UsageError(
        "{} has replicas, which may have changes to upload. Run 'synchpoint-apply unsubscribe' "
        "there first, or add --force.",
        spell_readers(replicas));
  }
  const auto keepers = [&](const std::string& condition) {
    return control.query(readers +
                         "EXISTS (SELECT 1 FROM {pruncntl} m JOIN {register} r ON r.source_owner = "
                         "m.source_owner AND r.source_table = m.source_table WHERE " +
                         of_set + " AND r.source_structure = 1 AND " + condition + ")");
  };
  RowBatch waiting = keepers("m.kept_synchpoint IS NOT NULL");
  if (waiting.empty()) return;
  const LogBacklog unread =
      source.engine->backlog(read_restart(*source.connection).log_position.value_or(""));
  if (unread.was_searched && !unread.first_change &&
      recent_registrations(*source.connection).empty())
    waiting = keepers("m.kept_synchpoint < r.cd_new_synchpoint");
  if (waiting.empty()) return;
  throw UsageError(
      "{} has yet to take changes that no refresh could bring back. Run Capture and then Apply "
      "once more, or add --force to destroy them.",
      spell_readers(waiting));
}

Strings register_under_lock(Source& source, const RegisterRequest& request) {
  const auto lock = lock_definitions(*source.connection);
  for (int attempt = 1;; ++attempt) {
    try {
      return carry_out(source, plan_request(source, request),
                       [&] { return save_rules(*source.connection, request); });
    } catch (const NameTaken&) {
      if (attempt == kPlanAttempts) throw;
    }
  }
}

}  // namespace

ExitCode check(const Address& address, const RegisterRequest& request) {
  Source source = open_source(address);
  const RegisterPlan plan = plan_request(source, request);
  const auto print = [&plan](Finding::Severity severity, std::string_view label) {
    const Strings texts = texts_of(plan.findings, severity);
    for (const std::string& text : texts) fmt::print("{}: {}\n", label, text);
    return static_cast<int64_t>(texts.size());
  };
  const int64_t errors = print(Finding::Severity::Error, "error");
  const int64_t warnings = print(Finding::Severity::Warning, "warning");
  print(Finding::Severity::Note, "note");
  fmt::print("checked the server and {}: {}, {}\n",
             count_of(static_cast<int64_t>(plan.tables.size()), "table"), count_of(errors, "error"),
             count_of(warnings, "warning"));
  return errors > 0 ? ExitCode::Usage : ExitCode::Done;
}

void register_tables(const Address& address, const RegisterRequest& request) {
  Source source = open_source(address);
  for (const std::string& line : register_under_lock(source, request)) fmt::print("{}\n", line);
  RuleFollower(*source.connection, *source.engine, open_source).follow();
}

void print_owner_statements(const Address& address, const RegisterRequest& request) {
  Source source = open_source(address);
  const RegisterPlan plan = plan_request(source, request);
  fmt::print("-- For the tables' owner to run. Then repeat the command without --print-sql.\n");
  for (const std::string& statement :
       source.engine->owner_statements(map_to(plan.tables, &PlannedTable::registration))) {
    fmt::print("{};\n", trim(statement));
  }
}

void unregister_tables(const Address& address, const Strings& tables, bool force) {
  Source source = open_source(address);
  require_source_tables(*source.connection);
  const auto lock = lock_definitions(*source.connection);
  const Registrations all = read_whole_register(*source.connection);
  std::vector<TableName> known = source_names(all);
  for (const auto& [name, reason] : LeftOutRows::of_source(*source.connection).read()) {
    if (!contains(known, name)) known.push_back(name);
  }
  const std::vector<TableName> names =
      TableFinder(known, source.engine->search_path())
          .select({tables}, "registered table", "ibmsnap_register lists them.");
  std::vector<Registration> registered;
  for (const TableName& name : names) {
    const Registration* registration = find_registration(all, name);
    if (registration == nullptr) continue;
    if (!force) require_no_readers(*source.connection, *registration);
    registered.push_back(*registration);
  }
  for (const TableName& name : names) exclude_from_rules(*source.connection, name);
  remove_registrations(source, registered);
  for (const TableName& name : names) {
    fmt::print("{} {}\n", find_registration(all, name) != nullptr ? "unregistered" : "excluded",
               to_string(name));
  }
}

void unregister_rules(const Address& address, const Strings& patterns) {
  const Source source = open_source(address);
  require_source_tables(*source.connection);
  Transaction transaction(*source.connection);
  for (const std::string& pattern : patterns) remove_rule(*source.connection, pattern);
  transaction.commit();
  RuleFollower(*source.connection, *source.engine, open_source).follow();
  for (const std::string& pattern : patterns)
    fmt::print("removed the rule '{}'; its tables stay registered\n", pattern);
}

void accept_move(const Address& address) {
  const Source source = open_source(address);
  require_source_tables(*source.connection);
  claim_place(*source.connection, Side::Source);
  fmt::print("{} is now the place of this source. Run no Capture at the old one.\n",
             address.label());
}

void accept_copy(const Address& address) {
  const Source source = open_source(address);
  require_source_tables(*source.connection);
  const auto capture_lock = try_lock_capture(*source.connection);
  if (!capture_lock) throw TryLater("Capture is running on {}. Stop it first.", address.label());
  if (!place_problem(*source.connection, Side::Source)) {
    throw UsageError("{} is where its id belongs, and a new one would cut off its sets",
                     address.label());
  }
  give_new_id(*source.connection);
  fmt::print("{} is now a source of its own, with no sets\n", address.label());
}

void uninstall_capture(const Address& address, bool force) {
  Source source = open_source(address);
  const auto lock = lock_definitions(*source.connection);
  const auto capture_lock = try_lock_capture(*source.connection);
  if (!capture_lock) throw TryLater("Capture is running on {}. Stop it first.", address.label());
  // What waits in a copy of a source is the original's to deliver.
  if (!force && capture_is_installed(*source.connection) &&
      !place_problem(*source.connection, Side::Source))
    require_nothing_awaited(source);
  uninstall(source);
  fmt::print("removed Capture from {}\n", address.label());
}

}  // namespace synchpoint::capture
