#include "common/control/neighbours.hpp"

#include "common/base/error.hpp"
#include "common/base/log.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint {
namespace {

Strings listed_by(Connection& database, std::string_view name, const Params& params = {}) {
  const auto query = database.dialect().own_sql(name);
  return query ? database.query_column(*query, params) : Strings();
}

void change_rights(Connection& database, const std::string& statement) {
  constexpr std::string_view kConcurrentlyUpdated = "XX000";
  try {
    database.execute(statement);
  } catch (const DatabaseError& error) {
    if (error.fault() == Fault::Contention) throw blocked_by_reader(statement);
    if (error.sqlstate() != kConcurrentlyUpdated) throw;
    throw TryLater("{} met another grant: {}", statement, error.what());
  }
}

}  // namespace

TryLater blocked_by_reader(const std::string& work) {
  return TryLater(
      "no change is captured while this waits for an open transaction that has read a CD table: "
      "{}. pg_locks shows whose that is.",
      work);
}

std::vector<OtherPublication> other_publications(Connection& database) {
  const auto query = database.dialect().own_sql("other_publications");
  if (!query) return {};
  return map_to(database.query(*query), [](Row row) {
    Fields fields(row);
    const std::string name = fields.text();
    return OtherPublication{
        fields.flag(),
        fmt::format(
            "the publication {} is FOR ALL TABLES, so it takes in those of the schema asn, and a "
            "subscriber stops at their first change. Narrow it, which its subscribers survive: {}",
            name, fields.text())};
  });
}

void keep_dumps_working(Connection& database) {
  const auto query = database.dialect().own_sql("dump_rights");
  if (!query) return;
  const std::string schema = database.control_table("").schema;
  for (const std::string& statement :
       database.query_column(replace_all(*query, "{schema}", schema)))
    change_rights(database, statement);
}

bool cd_rights_differ(Connection& source) {
  return !source.is_remote_store() &&
         !listed_by(source, "cd_rights", {std::optional<int>()}).empty();
}

void guard_in_distribution(Connection& store, const TableName& changes) {
  if (!store.is_remote_store()) return;
  for (const std::string& statement : listed_by(
           store, "distributed_rights", {quote(changes), quote(store.control_table("packs"))}))
    change_rights(store, statement);
}

void follow_cd_rights(Connection& source, std::optional<int> only_registration) {
  if (source.is_remote_store()) return;
  // The query has six steps, and may give one twice. What another role granted cannot be revoked.
  constexpr int kMostRounds = 9;
  Strings last;
  for (int round = 0; round < kMostRounds; ++round) {
    const Strings statements = listed_by(source, "cd_rights", {only_registration});
    if (statements.empty() || statements == std::exchange(last, statements)) return;
    for (const std::string& statement : statements) {
      change_rights(source, statement);
      // Those who lose the packs can still read the CD tables that they could.
      const bool is_routine = statement.starts_with("GRANT") || statement.starts_with("UPDATE") ||
                              statement.find("ibmsnap_packs") != std::string::npos;
      log::write(is_routine ? log::Level::Debug : log::Level::Warning,
                 "as the source table's rights ask: " + statement);
    }
  }
}

}  // namespace synchpoint
