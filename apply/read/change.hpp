#pragma once

#include <utility>

#include "apply/read/spool.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

using ChangeOrder = std::pair<int64_t, int64_t>;  // position and intent

// A view of one CD row as Apply reads it: position, intent, operation, the member's values, and
// the old values of those that identify a row.
class Change {
 public:
  static constexpr size_t kHeaderWidth = 3;

  Change(Row row, size_t value_count) : row_(row), value_count_(value_count) {}

  Operation operation() const { return static_cast<Operation>(row_[2].value_or("?").front()); }
  ChangeOrder order() const {
    Fields fields(row_);
    return {fields.integer(), fields.integer()};
  }

  // For a delete, those of the row that went.
  Row values() const { return row_.from(kHeaderWidth); }
  // Only for an update. A condensed CCD gets the stamps of a delete after them, if the key moves
  // or the table is truncated.
  Row old_identity() const { return row_.from(kHeaderWidth + value_count_); }

  // For a replica the old values are all there, and these follow: the origin of the change if it is
  // Apply's own, its time, and whether its unit of work is one transaction.
  Row provenance() const { return row_.from(kHeaderWidth + 2 * value_count_); }

 private:
  Row row_;
  size_t value_count_;
};

template <typename Visit>
void for_each_change(const Spool& changes, size_t value_count, Visit visit) {
  for (size_t index = 0; const SharedBatch batch = changes.batch(index); ++index) {
    for (const Row row : *batch) visit(Change(row, value_count));
  }
}

inline bool same_fields(Row a, Row b, size_t width) {
  for (size_t column = 0; column < width; ++column) {
    if (a[column] != b[column]) return false;
  }
  return true;
}

}  // namespace synchpoint::apply
