#include "capture/engines/mariadb/write_reach.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/mariadb/fingerprint.hpp"

namespace synchpoint::capture {

namespace {

constexpr size_t kMostNames = 10000;

// One object may call another of its database without naming that. So all of a database count once
// the text of any names ours, or another that counts.
std::vector<TableName> read_detours(Server& server) {
  const RowBatch objects = server.connection().query(embedded_sql("mariadb/detours.sql"));
  Strings databases{server.database()};
  for (size_t next = 0; next < databases.size(); ++next) {
    const std::string known = to_lower(databases[next]);
    for (const Row row : objects) {
      const std::string schema = Fields(row).text();
      if (!contains(databases, schema) &&
          to_lower(row[2].value_or("")).find(known) != std::string::npos)
        databases.push_back(schema);
    }
  }
  std::vector<TableName> names;
  for (const Row row : objects) {
    const TableName name = Fields(row).table_name();
    if (contains(databases, name.schema) || row[2].value_or("").empty())
      names.push_back({server.own_name(name).schema, server.folded(name.table)});
  }
  return names;
}

}  // namespace

const WriteReach::Detours& WriteReach::detours() {
  if (detours_) return *detours_;
  Connection& source = server_.connection();
  Detours found{.names = read_detours(server_), .as_of = server_.end_of_log().rank()};
  found.sees_triggers =
      any_of(source.query_column("SHOW GRANTS"), [this](const std::string& grant) {
        const Strings words = map_to(tokenize(grant), &Token::text);
        return (contains(words, "trigger") || contains(words, "all")) &&
               (grant.find(" *.* ") != std::string::npos ||
                grant.find(quote(server_.database()) + ".*") != std::string::npos);
      });
  return detours_.emplace(std::move(found));
}

// A table takes its triggers with it.
bool WriteReach::hides_a_write(const Statement& ddl, uint64_t rank) const {
  if (rank >= blind_until_) return false;
  if (ddl.drops_detour || ddl.kind == Statement::Kind::DropDatabase) return true;
  if (ddl.kind != Statement::Kind::Drop && ddl.kind != Statement::Kind::Replace &&
      ddl.renames.empty())
    return false;
  return any_of(ddl.tables, [&](const TableName& name) {
    return !name.table.starts_with("ibmsnap_") && !without_triggers_.contains(name) &&
           (rank < unknown_until_ || written_.contains(server_.folded(name.table)));
  });
}

void WriteReach::follow(const Statement& ddl) {
  detours_.reset();
  if (ddl.adds_trigger || !ddl.renames.empty() || without_triggers_.size() > kMostNames)
    without_triggers_.clear();
  // One that said IF NOT EXISTS is logged even if it did nothing.
  if (ddl.kind == Statement::Kind::Create && !ddl.is_conditional)
    without_triggers_.insert(ddl.tables.front());
  if (ddl.kind != Statement::Kind::Drop) return;
  for (const TableName& name : ddl.tables) without_triggers_.erase(name);
}

std::vector<int> WriteReach::registrations_reached(const Statement& write,
                                                   const Registrations& all) {
  const auto is_in_reach = [&](const std::string& schema) {
    return schema == write.database ||
           contains(write.words, server_.folded(schema.empty() ? server_.database() : schema));
  };
  const auto is_named = [&](const TableName& name) {
    return is_in_reach(name.schema) && contains(write.words, server_.folded(name.table));
  };
  const bool may_reach_any =
      any_of(detours().names, is_named) || (!detours().sees_triggers && is_in_reach(""));
  if (!may_reach_any) {
    blind_until_ = detours().as_of;
    if (written_.size() > kMostNames) {
      written_.clear();
      unknown_until_ = blind_until_;
    }
    written_.insert(write.words.begin(), write.words.end());
  }
  std::vector<int> reached;
  for (const auto& [id, registration] : all) {
    const bool is_target = is_named(registration.source) ||
                           any_of(BinlogFingerprint::of(registration).cascades,
                                  [&](const Cascade& cascade) { return is_named(cascade.parent); });
    if (may_reach_any || (is_target && !write.selects)) reached.push_back(id);
  }
  return reached;
}

}  // namespace synchpoint::capture
