#include "common/control/rule.hpp"

#include <nlohmann/json.hpp>
#include "common/db/dialect.hpp"
#include "common/error.hpp"
#include "common/ranges.hpp"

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

std::string list_to_json(const Strings& items) { return nlohmann::json(items).dump(); }

Strings list_from_json(const std::string& json) {
  try {
    return nlohmann::json::parse(json).get<Strings>();
  } catch (const nlohmann::json::exception&) {
    throw Failure(R"(a control table holds '{}' where a list such as ["a", "b"] belongs)", json);
  }
}

}  // namespace synchpoint
