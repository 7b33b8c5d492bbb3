#include "capture/mariadb/write_reach.hpp"

#include "capture/mariadb/fingerprint.hpp"
#include "common/db/dialect.hpp"
#include "common/embedded_sql.hpp"
#include "common/ranges.hpp"

namespace synchpoint::capture {

const WriteReach::Detours& WriteReach::detours() {
  if (detours_) return *detours_;
  Connection& source = server_.connection();
  Detours found;
  for (const Row row : source.query(embedded_sql("mariadb/detours.sql"))) {
    const TableName name = server_.own_name(Fields(row).table_name());
    found.names.push_back({name.schema, to_lower(name.table)});
  }
  found.sees_triggers =
      any_of(source.query_column("SHOW GRANTS"), [this](const std::string& grant) {
        const Strings words = map_to(tokenize(grant), &Token::text);
        return (contains(words, "trigger") || contains(words, "all")) &&
               (grant.find(" *.* ") != std::string::npos ||
                grant.find(quote(server_.database()) + ".*") != std::string::npos);
      });
  return detours_.emplace(std::move(found));
}

std::vector<int> WriteReach::registrations_reached(const Statement& write,
                                                   const Registrations& all) {
  const auto is_in_reach = [&](const std::string& schema) {
    return schema == write.database ||
           contains(write.words, to_lower(schema.empty() ? server_.database() : schema));
  };
  const auto is_named = [&](const TableName& name) {
    return is_in_reach(name.schema) && contains(write.words, to_lower(name.table));
  };
  const bool may_reach_any =
      any_of(detours().names, is_named) || (!detours().sees_triggers && is_in_reach(""));
  std::vector<int> reached;
  for (const auto& [id, registration] : all) {
    if (may_reach_any || is_named(registration.source) ||
        any_of(BinlogFingerprint::of(registration).cascades,
               [&](const Cascade& cascade) { return is_named(cascade.parent); })) {
      reached.push_back(id);
    }
  }
  return reached;
}

}  // namespace synchpoint::capture
