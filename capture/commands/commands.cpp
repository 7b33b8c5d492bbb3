#include "capture/commands/commands.hpp"

#include "capture/run/runner.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/layout.hpp"
#include "common/control/place.hpp"
#include "common/control/stores.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/registry.hpp"
#include "common/source/distribute.hpp"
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
  throw UsageError("{} is still read by {}. Unsubscribe it there first, or add --force.",
                   to_string(registration.source), spell_readers(readers));
}

// A copy can be made again, but a history's changes and a replica's own cannot.
void require_nothing_awaited(Source& source) {
  const ControlTables control(source.store());
  const std::string readers = "SELECT s.set_name, s.target_label FROM {prune_set} s WHERE ";
  const std::string of_set = "m.target_server = s.target_server AND m.set_name = s.set_name";
  if (const RowBatch replicas =
          control.query(readers + "EXISTS (SELECT 1 FROM {uploads} m WHERE " + of_set + ")");
      !replicas.empty()) {
    throw UsageError(
        "{} has replicas, which may have changes to upload. Unsubscribe it there first, or add "
        "--force.",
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
      source.engine->backlog(read_restart(source.store()).log_position.value_or(""));
  const bool has_read_all =
      unread.was_searched && !unread.first_change && unread.rows.value_or(0) == 0;
  if (has_read_all && recent_registrations(source.store()).empty())
    waiting = keepers("m.kept_synchpoint < r.cd_new_synchpoint");
  if (waiting.empty()) return;
  throw UsageError(
      "{} has yet to take changes that no refresh could bring back. Run Capture and then Apply "
      "once more, or add --force to destroy them.",
      spell_readers(waiting));
}

// Of a source that has another address and is another instance, only its database's name is left.
void turn_to_former_store(Connection& source) {
  const auto database_in = [](std::string_view name) {
    name.remove_prefix(name.rfind('/') + 1);
    return name.substr(0, name.find_first_of("? "));
  };
  const std::string here = source.address().database();
  std::vector<StoreFacts> stores = list_stores(source.store());
  std::erase_if(stores, [&](const StoreFacts& store) {
    return !store.place || database_in(store.place->names.back()) != database_in(here);
  });
  if (stores.size() == 1) return source.store().use_store(stores.front().number);
  throw UsageError(
      "{} has {} of that name. In the ibmsnap_restart of the right one, set place_names to "
      "'[\"{}\"]'.",
      source.store().address().label(), count_of(std::ssize(stores), "source"),
      place_of(source).names.back());
}

Strings register_under_lock(Source& source, const RegisterRequest& request) {
  const auto lock = lock_definitions(*source.connection);
  for (int attempt = 1;; ++attempt) {
    try {
      return carry_out(source, plan_request(source, request),
                       [&] { return save_rules(source.store(), request); });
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
  const Registrations all = read_whole_register(source.store());
  std::vector<TableName> known = source_names(all);
  for (const auto& [name, reason] : LeftOutRows::of_source(source.store()).read()) {
    if (!contains(known, name)) known.push_back(name);
  }
  const std::vector<TableName> names =
      TableFinder(known, source.engine->search_path())
          .select({tables}, "registered table", "ibmsnap_register lists them.");
  std::vector<Registration> registered;
  for (const TableName& name : names) {
    const Registration* registration = find_registration(all, name);
    if (registration == nullptr) continue;
    if (!force) require_no_readers(source.store(), *registration);
    registered.push_back(*registration);
  }
  for (const TableName& name : names) exclude_from_rules(source.store(), name);
  remove_registrations(source, registered);
  for (const TableName& name : names) {
    fmt::print("{} {}\n", find_registration(all, name) != nullptr ? "unregistered" : "excluded",
               to_string(name));
  }
}

void unregister_rules(const Address& address, const Strings& patterns) {
  const Source source = open_source(address);
  require_source_tables(*source.connection);
  Transaction transaction(source.store());
  for (const std::string& pattern : patterns) remove_rule(source.store(), pattern);
  transaction.commit();
  RuleFollower(*source.connection, *source.engine, open_source).follow();
  for (const std::string& pattern : patterns)
    fmt::print("removed the rule '{}'; its tables stay registered\n", pattern);
}

void distribute(const Address& address) {
  if (address.distribution() == nullptr) throw UsageError("give --distribution URL");
  Address alone = address;
  alone.set_distribution(nullptr);
  Source distributed = open_source(address);
  Source own = open_source(alone);
  // So that no signal or new partition is left that only the source's own tables know of.
  if (capture_is_installed(*own.connection)) run(alone, {.once = true});
  const Strings notes = move_store(own, distributed);
  fmt::print("the control tables of {} are now in {}, such as {}\n", address.label(),
             distributed.store().address().label(),
             to_string(distributed.store().control_table("signal")));
  for (const std::string& note : notes) fmt::print("  {}\n", note);
  fmt::print(
      "From now on give Capture --distribution. Grant Apply's login its rights there, and repeat "
      "each set's 'subscribe' with that flag.\n");
}

void accept_move(const Address& address) {
  const Source source = open_source(address);
  if (source.connection->is_distributed() && !capture_is_installed(*source.connection))
    turn_to_former_store(*source.connection);
  require_source_tables(*source.connection);
  claim_place(*source.connection, Side::Source);
  fmt::print("{} is now the place of this source. Run no Capture at the old one.\n",
             address.label());
}

void accept_copy(const Address& address) {
  if (address.distribution() != nullptr)
    throw UsageError(
        "a copy of a source with a distribution database has no id. Just register its tables.");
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
  const bool is_installed = capture_is_installed(*source.connection);
  const auto capture_lock = try_lock_capture(*source.connection);
  if (!capture_lock) throw TryLater("Capture is running on {}. Stop it first.", address.label());
  if (!force && !is_installed) {
    if (const auto claim = source.engine->other_claim()) throw UsageError("{}", *claim);
  }
  require_no_own_capture(*source.connection);
  // What waits in a copy of a source is the original's to deliver.
  if (!force && is_installed && !place_problem(*source.connection, Side::Source))
    require_nothing_awaited(source);
  uninstall(source);
  fmt::print("removed Capture from {}\n", address.label());
}

}  // namespace synchpoint::capture
