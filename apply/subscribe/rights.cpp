#include "apply/subscribe/rights.hpp"

namespace synchpoint::apply {
namespace {

std::vector<RightProbe> control_probes(const Connection& store) {
  std::vector<RightProbe> probes;
  const auto add = [&](const char* right, const char* table, const char* pattern) {
    const TableName name = store.control_table(table);
    probes.push_back({fmt::format("{} on {}", right, to_string(name)),
                      fmt::format(fmt::runtime(pattern), quote(name)) + " WHERE 1 = 0"});
  };
  for (const char* table : {"uow", "capcommit", "restart", "signal", "pruncntl", "prune_set"})
    add("SELECT", table, "SELECT 1 FROM {}");
  add("INSERT", "signal", "INSERT INTO {} (signal_type) SELECT '' FROM (SELECT 1) AS one");
  for (const char* table : {"pruncntl", "prune_set"}) {
    add("INSERT", table, "INSERT INTO {} (set_name) SELECT '' FROM (SELECT 1) AS one");
    add("UPDATE", table, "UPDATE {} SET set_name = ''");
    add("DELETE", table, "DELETE FROM {}");
  }
  return probes;
}

}  // namespace

void check_source_rights(Source& source, bool reads_changes, Misfits& misfits) {
  // In a file, each probe would take the write lock.
  if (!reads_changes || source.is_feed() || source.connection->dialect().engine() == Engine::Sqlite)
    return;
  Strings missing = denied_rights(source.store(), control_probes(source.store()));
  for (std::string& right : denied_rights(*source.connection, source.engine->right_probes()))
    missing.push_back(std::move(right));
  if (missing.empty()) return;
  misfits.add(fmt::format("{}: permission denied: {}. {}", source.connection->address().label(),
                          join(missing, ", "), source.engine->how_to_grant_rights()));
}

bool check_target_rights(Target& target, bool is_installed, const std::vector<MemberPlan>& plans,
                         Misfits& misfits) {
  if (is_installed && !any_of(plans, [](const MemberPlan& plan) {
        return plan.is_new() && plan.member.kind->starts_full();
      }))
    return true;
  Strings schemas;
  for (const MemberPlan& plan : plans) {
    if (plan.create_table) schemas.push_back(plan.member.target.schema);
  }
  const auto grants = target.session.missing_stage_rights(schemas);
  if (grants) {
    misfits.add(
        fmt::format("{}: permission denied to create tables, which Apply needs for its copies, its "
                    "bookkeeping and its refreshes. Run: {}",
                    target.connection->address().label(), *grants));
  }
  return !grants;
}

}  // namespace synchpoint::apply
