#include "common/control/row_scope.hpp"

#include "common/base/json.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ColumnBounds, column_id, listed, from, to,
                                                includes_to, includes_null, includes_unreal_dates,
                                                is_negated)

namespace {

constexpr size_t kMostScopes = 100;

struct StoredScopes {
  int64_t complete_after = 0;
  std::vector<std::pair<int64_t, RowScope>> scopes;  // with their positions, oldest first
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredScopes, complete_after, scopes)

// What cannot be read says nothing, and so leads to a reload of all rows.
template <typename Value>
Value parse_or(const std::optional<std::string>& json, Value otherwise) {
  try {
    return json ? parse_json(*json).get<Value>() : otherwise;
  } catch (const nlohmann::json::exception&) {
    return otherwise;
  }
}

}  // namespace

std::string scope_to_json(const RowScope& scope) { return dump_json(nlohmann::json(scope)); }

RowScope scope_from_json(const std::string& json) { return parse_or(json, RowScope()); }

void ReloadScopes::add(Position position, const std::vector<RowScope>& scopes,
                       std::optional<Position> last) {
  if (scopes.empty() || any_of(scopes, &RowScope::empty)) return json_.reset();
  StoredScopes stored = parse_or(json_, StoredScopes{last.value_or(Position()).value});
  for (const RowScope& scope : scopes) {
    std::erase_if(stored.scopes, [&scope](const auto& earlier) { return earlier.second == scope; });
    stored.scopes.emplace_back(position.value, scope);
  }
  for (; stored.scopes.size() > kMostScopes; stored.scopes.erase(stored.scopes.begin()))
    stored.complete_after = std::max(stored.complete_after, stored.scopes.front().first);
  json_ = dump_json(nlohmann::json(stored));
}

std::vector<RowScope> ReloadScopes::after(Position position) const {
  const StoredScopes stored = parse_or(json_, StoredScopes());
  std::vector<RowScope> later;
  for (const auto& [at, scope] : stored.scopes) {
    if (at > position.value && position.value >= stored.complete_after) later.push_back(scope);
  }
  return later;
}

}  // namespace synchpoint
