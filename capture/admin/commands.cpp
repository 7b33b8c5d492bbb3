#include "capture/admin/commands.hpp"

#include "capture/admin/rules.hpp"
#include "common/capture/installation.hpp"
#include "common/capture/register_store.hpp"
#include "common/capture/registering.hpp"
#include "common/capture/restart.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/layout.hpp"
#include "common/db/transaction.hpp"
#include "common/ranges.hpp"

namespace synchpoint::capture {
namespace {

void require_no_readers(Connection& source, const Registration& registration) {
  const RowBatch readers = ControlTables(source).query(
      "SELECT DISTINCT s.set_name, s.target_label FROM {pruncntl} m JOIN {prune_set} s "
      "ON s.target_server = m.target_server AND s.set_name = m.set_name "
      "WHERE m.source_owner = ? AND m.source_table = ?",
      {registration.source.schema, registration.source.table});
  if (readers.empty() || registration.state == RegistrationState::Dropped) return;
  throw UsageError(
      "{} is still read by {}. Run 'synchpoint-apply unsubscribe' there first, or add --force.",
      to_string(registration.source), join(readers, ", ", [](Row row) {
        return fmt::format("set {} of {}", row[0].value_or(""), row[1].value_or(""));
      }));
}

}  // namespace

ExitCode check(const Address& address, const RegisterRequest& request) {
  Source source(address);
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
  Source source(address);
  const auto lock = lock_definitions(*source.connection);
  const Strings lines = carry_out(source, plan_request(source, request),
                                  [&] { return save_rules(*source.connection, request); });
  for (const std::string& line : lines) fmt::print("{}\n", line);
}

void print_owner_statements(const Address& address, const RegisterRequest& request) {
  Source source(address);
  const RegisterPlan plan = plan_request(source, request);
  fmt::print("-- For the tables' owner to run. Then repeat the command without --print-sql.\n");
  for (const std::string& statement :
       source.engine->owner_statements(map_to(plan.tables, &PlannedTable::registration))) {
    fmt::print("{};\n", trim(statement));
  }
}

void unregister_tables(const Address& address, const Strings& tables, bool force) {
  Source source(address);
  require_source_tables(*source.connection);
  const auto lock = lock_definitions(*source.connection);
  const Registrations all = read_whole_register(*source.connection);
  const std::vector<TableName> names =
      TableFinder(source_names(all), source.engine->search_path())
          .select({tables}, "registered table", "ibmsnap_register lists them.");
  for (const TableName& name : names) {
    if (!force) require_no_readers(*source.connection, *find_registration(all, name));
  }
  for (const TableName& name : names) {
    exclude_from_rules(*source.connection, name);
    remove_registration(source, *find_registration(all, name));
    fmt::print("unregistered {}\n", to_string(name));
  }
}

void unregister_rules(const Address& address, const Strings& patterns) {
  const Source source(address);
  require_source_tables(*source.connection);
  Transaction transaction(*source.connection);
  for (const std::string& pattern : patterns) remove_rule(*source.connection, pattern);
  transaction.commit();
  for (const std::string& pattern : patterns)
    fmt::print("removed the rule '{}'; its tables stay registered\n", pattern);
}

void uninstall_capture(const Address& address) {
  Source source(address);
  const auto lock = lock_definitions(*source.connection);
  const auto capture_lock = try_lock_capture(*source.connection);
  if (!capture_lock) throw TryLater("Capture is running on {}. Stop it first.", address.label());
  uninstall(source);
  fmt::print("removed Capture from {}\n", address.label());
}

}  // namespace synchpoint::capture
