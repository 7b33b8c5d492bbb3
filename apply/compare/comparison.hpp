// Finds how a target table differs from its source, in bounded memory and in no order, so that it
// does not matter how either side sorts.
//
//   1. Both sides are read at once. Each row's hash is added to a bucket that its key chooses.
//      If all sums agree, that is the end.
//   2. Both are read again, and the rows of the buckets that disagree are kept.
//   3. Those are matched by key, a group of buckets at a time.
//
// Each connection must hold one snapshot for steps 1 and 2.
#pragma once

#include <functional>
#include <optional>
#include "apply/compare/buckets.hpp"
#include "apply/compare/column_counts.hpp"
#include "apply/read/spool.hpp"
#include "apply/set/endpoints.hpp"
#include "common/base/progress.hpp"

namespace synchpoint::apply {

// Its rows have the member's columns, and last for the call that gets it.
struct Difference {
  enum class Kind {
    Missing,  // at the target
    Extra,
    Differing,
    Strayed,  // the target's row is in the subset, and the source's is not
    Equal,    // only if asked for
  };

  Kind kind;
  Row source;
  Row target;
  int64_t copies = 1;            // of a row without a key
  bool outlasts_change = false;  // one that is in flight for this row will leave it wrong
};

class Comparison {
 public:
  // `rows` selects the member's columns from all its source's rows.
  Comparison(Source& source, Target& target, const BoundMember& member, Select rows,
             std::optional<Subset> subset);

  // Without a key, a wrong row that equals one in flight would make the sides look alike, and yet
  // stay. This has read() keep all rows that the changes concern. They must outlive that call.
  void suspect(const Spool& changes) { suspects_ = &changes; }
  // Has read() show every row of each side to its count. They must outlive that call.
  void tally_in(ColumnCounts& at_source, ColumnCounts& at_target) {
    source_counts_ = &at_source;
    target_counts_ = &at_target;
  }
  // Steps 1 and 2. Returns whether there is anything to list.
  bool read(bool with_equal_rows = false);
  // The changes that the source's snapshot saw and the target's did not. What they explain is then
  // not listed.
  void discount(const Spool& changes);
  // Step 3, which needs neither connection.
  void list(const std::function<void(const Difference&)>& report);

  int64_t source_rows() const { return source_rows_; }
  int64_t rows_in_flight() const { return rows_in_flight_; }

 private:
  using Visit = std::function<void(RowImager&, Row)>;
  // What a change does with the row of one identity.
  enum class Step { Adds, Rewrites, Removes };

  Select source_select() const;
  void read_both(Progress& progress, const Visit& at_source, const Visit& at_target);
  Visit keeper(std::optional<GroupedRows>& rows);
  void find_strays();
  void for_each_image(const Spool& changes, const std::function<void(Row, Step)>& visit);

  Source& source_;
  Target& target_;
  const BoundMember& member_;
  Select rows_;
  std::optional<Subset> subset_;
  RowImager imager_;
  const Spool* suspects_ = nullptr;
  ColumnCounts* source_counts_ = nullptr;
  ColumnCounts* target_counts_ = nullptr;
  bool with_equal_rows_ = false;
  bool truncation_in_flight_ = false;
  int64_t source_rows_ = 0;
  int64_t rows_in_flight_ = 0;
  std::optional<BucketChoice> choice_;
  std::optional<GroupedRows> at_source_;
  std::optional<GroupedRows> at_target_;
  std::optional<GroupedRows> beyond_subset_;  // of the source
  std::optional<GroupedRows> arriving_;       // by the changes in flight; noted if they are new
  std::optional<GroupedRows> leaving_;        // likewise, as far as their identity
};

}  // namespace synchpoint::apply
