#include "common/control/rule.hpp"

#include "common/base/error.hpp"
#include "common/base/json.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint {

bool Rule::covers(const TableName& table) const {
  const auto matches = [&table](const std::string& each) { return matches_pattern(table, each); };
  return matches(pattern) && !any_of(excluded, matches);
}

void Rule::exclude(const TableName& table) {
  // In brackets a wildcard stands for itself.
  std::string literal = table.schema.empty() ? quote(table.table) : quote(table);
  for (const std::string wildcard : {"[", "*", "?"})
    literal = replace_all(literal, wildcard, "[" + wildcard + "]");
  excluded.push_back(literal);
}

std::string list_to_json(const Strings& items) { return dump_json(nlohmann::json(items)); }

Strings list_from_json(const std::string& json) {
  try {
    return parse_json(json).get<Strings>();
  } catch (const nlohmann::json::exception&) {
    throw Failure(R"(a control table holds '{}' where a list such as ["a", "b"] belongs)", json);
  }
}

std::optional<std::string> tables_to_json(const std::vector<TableName>& tables) {
  if (tables.empty()) return std::nullopt;
  return list_to_json(map_to(tables, [](const TableName& table) { return quote(table); }));
}

std::vector<TableName> tables_from_json(const std::optional<std::string>& json) {
  return map_to(json ? list_from_json(*json) : Strings(), [](const std::string& name) {
    const std::vector<TypedName> parts = parse_names(name, '.');
    return TableName{parts.size() > 1 ? parts.front().text : "", parts.back().text};
  });
}

}  // namespace synchpoint
