#pragma once

#include <optional>
#include <string>
#include <vector>
#include "common/base/ranges.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::apply {

// A row of ibmsnap_subs_cols.
struct MappedColumn {
  std::string target_name;
  std::string expression;
  bool is_key = false;
  ColumnType type;  // of the expression, at the source
  // The source column that it stands for, whether as it is or by an expression.
  std::optional<std::string> source_name;
  std::optional<int> column_id;
  bool dropped = false;       // at the source; the target keeps it
  bool comparable = true;     // the row alone decides its value
  bool before_image = false;  // it gets the value from before an update
  // For a member that keeps changes: the first of the source column's types that it holds.
  std::optional<int> first_colno;
  // The target column's type in its own SQL, unless that is the one that holds all of `type`: the
  // user's, or else a familiar one; see apply/mapping/familiar_types.hpp.
  std::optional<std::string> target_type;
  bool type_is_users = false;
  // The rule by which its source column is masked; see apply/model/mask.hpp. For one that takes a
  // key, a value that tells that key from others.
  std::optional<std::string> mask;
  std::optional<std::string> mask_check;

  bool has_familiar_type() const { return target_type && !type_is_users; }
  bool is_plain() const { return source_name && !mask && expression == spell(*source_name); }
  bool operator==(const MappedColumn&) const = default;
};

using Mapping = std::vector<MappedColumn>;

// If not, a comparison can miss a change of the source.
inline bool is_comparable(const Mapping& mapping) {
  return !any_of(mapping,
                 [](const MappedColumn& mapped) { return !mapped.comparable && !mapped.dropped; });
}

// A target column to be made for a source column.
struct NewColumn {
  std::string name;
  ColumnType type;
  bool is_key = false;
  bool numbered = false;   // by a sequence at the source
  bool exact_key = false;  // keys that the source's collation calls equal may be here together
  std::optional<std::string> chosen_type;
};

}  // namespace synchpoint::apply
