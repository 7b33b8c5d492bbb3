// A check of one side's reading that does not pass through it.
//
// A comparison reads the source by the same expressions, driver and session as the copy did, and
// the target by the session that wrote it. What those lose or garble would look the same on both
// sides. So the server counts each column's values, and the bytes of its strings, from the bare
// column in the same snapshot. Only numbers come back, and they must match the rows as they were
// read.
//
// Each side is held against itself, so neither changes in flight nor the type mapping play a part.
#pragma once

#include <string>
#include <vector>

#include "apply/mapping/bound_member.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// For one thread at a time.
class ColumnCounts {
 public:
  // `rows` is the select by which the member is read.
  static ColumnCounts of_source(Source& source, const BoundMember& member, const Select& rows);
  static ColumnCounts of_target(Target& target, const BoundMember& member);

  void tally(Row row);
  // After the last row, and within the same snapshot. Says of each column that was misread how.
  Strings miscounts() const;

 private:
  struct Count {
    int64_t values = 0;  // that are not NULL
    int64_t bytes = 0;

    bool operator==(const Count&) const = default;
  };

  struct Counted {
    size_t index;  // in the rows
    std::string name;
    std::string sql;
    TypeKind kind;  // only Text and Binary have their bytes counted
    Count read;
  };

  ColumnCounts(Connection& connection, std::string side, std::string from)
      : connection_(connection), side_(std::move(side)), from_(std::move(from)) {}

  Connection& connection_;
  std::string side_;
  std::string from_;
  std::vector<Counted> columns_;
};

}  // namespace synchpoint::apply
