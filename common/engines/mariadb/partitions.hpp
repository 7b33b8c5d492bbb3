// Which rows each partition of a table can hold. The log names a partition that is dropped, and by
// then the catalogue has forgotten it. So the bounds are kept with the registration.
#pragma once

#include <map>
#include "common/control/registration.hpp"

namespace synchpoint::capture {

// By name, in lower case. A partition whose bounds are not known is left out.
using PartitionBounds = std::map<std::string, ColumnBounds>;

// What an ALTER TABLE does to partitions, apart from adding some.
struct PartitionEdit {
  enum class Kind { None, Refill, Drop, Reorganize, Other };

  Kind kind = Kind::None;
  Strings names;  // in lower case

  // Makes the bounds hold afterwards. Returns those of the rows that may have come or gone; empty
  // if they may be any.
  std::vector<RowScope> apply_to(PartitionBounds& known) const;
};

// A row of information_schema.partitions.
struct PartitionText {
  std::string name;
  std::string method;
  std::string expression;
  std::string description;
};

// Of a table's partitions, in their order. Ranges and lists of one column's numbers or times
// count, and ranges of a time's year, days or seconds.
PartitionBounds parse_partitions(const std::vector<PartitionText>& partitions,
                                 const Registration& registration);
std::vector<PartitionText> read_partitions(Connection& source, const TableName& table);

}  // namespace synchpoint::capture
