#pragma once

#include "apply/read/cascades.hpp"

namespace synchpoint::apply {

// What a foreign key does to some rows of its table.
struct CascadeStep {
  const CascadingKey& key;
  const RowBatch& matches;          // the values that they have in its columns, in the common form
  std::optional<NamedValues> sets;  // their new values; empty if they are deleted
};

// One member's table, as cascades find and change its rows: a copy, or a CCD that is complete.
class CascadeTable {
 public:
  CascadeTable(Target& target, const CascadeTaker& taker);

  const CascadeTaker& taker() const { return taker_; }
  // What the rows of each key are looked up by, as the parts of an index.
  std::vector<Strings> indexes() const;

  // The values that the step's rows have in these columns, as a query. Empty unless the table has
  // all of its source's rows, and can find them.
  std::optional<Select> select(const CascadeStep& step, const Strings& columns) const;
  // Returns the number of rows; or nothing, if it cannot do exactly what the source did.
  std::optional<int64_t> apply(const Cascade& cascade, const CascadeStep& step);

 private:
  // Where the member has that source column as it is.
  std::optional<size_t> index_of(const std::string& source_column) const;
  std::string name(size_t index) const { return quote(member_.columns[index].column.name); }
  std::string fact_column(std::string_view fact) const;
  bool needs_folding(size_t index) const;
  // An expression that is equal for just the values that the source calls equal.
  std::optional<std::string> comparable(size_t index) const;
  std::optional<std::string> equals(size_t index, std::string_view value) const;
  // What follows FROM.
  std::optional<std::string> rows_of(const CascadeStep& step) const;
  std::string is_latest() const;
  std::string sparing_origin(const Cascade& cascade) const;
  bool can_follow(const CascadeStep& step) const;
  // What a column of a changed row gets; empty if it cannot hold that.
  std::optional<std::string> new_value(size_t index, const Cascade& cascade,
                                       const CascadeStep& step) const;

  Target& target_;
  const CascadeTaker& taker_;
  const BoundMember& member_;
  const TargetKind& kind_;
  std::pair<int64_t, int64_t> last_cascade_;
  int64_t appended_ = 0;  // for that
};

}  // namespace synchpoint::apply
