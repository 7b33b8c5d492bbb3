// Where a change that the log does not show was confined to some partitions, the register says
// which rows those can hold. A copy then needs only those again.
#pragma once

#include <optional>
#include <vector>
#include "common/base/position.hpp"
#include "common/base/text.hpp"

namespace synchpoint {

// The values that one column may have: those of a list, or else of a range. In the common form.
struct ColumnBounds {
  int column_id = 0;
  Strings listed;
  std::string from;  // empty for no limit, as is the next
  std::string to;
  bool includes_to = false;
  bool includes_null = false;
  bool includes_unreal_dates = false;  // such as 2030-04-00, which have no number of days
  bool is_negated = false;             // it has any value but these, or NULL

  bool is_list() const { return !listed.empty(); }
  bool takes_all() const { return !is_list() && from.empty() && to.empty(); }
  bool operator==(const ColumnBounds&) const = default;
};

// The rows that are within all of these bounds. With none, all rows.
using RowScope = std::vector<ColumnBounds>;

std::string scope_to_json(const RowScope& scope);
RowScope scope_from_json(const std::string& json);

// The scopes of a table's latest reloads.
class ReloadScopes {
 public:
  ReloadScopes() = default;
  explicit ReloadScopes(std::optional<std::string> json) : json_(std::move(json)) {}
  const std::optional<std::string>& json() const { return json_; }

  // `scopes` is empty for a reload of all rows. `last` is the position of the reload before.
  void add(Position position, const std::vector<RowScope>& scopes, std::optional<Position> last);
  // Of the reloads after that position. Empty unless each has some.
  std::vector<RowScope> after(Position position) const;

 private:
  std::optional<std::string> json_;  // which is seldom needed, and so is not parsed until then
};

}  // namespace synchpoint
