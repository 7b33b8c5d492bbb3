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
#include <vector>
#include "apply/compare/column_counts.hpp"
#include "apply/compare/row_image.hpp"
#include "apply/read/spool.hpp"
#include "apply/set/endpoints.hpp"
#include "common/base/progress.hpp"

namespace synchpoint::apply {

// Sums of one side's rows, in buckets that a hash of their identity chooses.
class BucketSums {
 public:
  explicit BucketSums(int64_t expected_rows);

  void add(const RowImager::Image& image, size_t stored_bytes);
  // Makes its bucket disagree.
  void suspect(std::string_view identity);
  int64_t rows() const { return rows_; }

 private:
  friend class BucketChoice;

  struct Bucket {
    uint64_t sum = 0;
    uint64_t memory = 0;  // that its rows take while they are matched
  };

  std::vector<Bucket> buckets_;
  int64_t rows_ = 0;
};

// The buckets that need a closer look, in groups whose rows fit in memory.
class BucketChoice {
 public:
  // Those whose sums differ or, with `all`, every one that has rows.
  BucketChoice(const BucketSums& source, const BucketSums& target, bool all);

  size_t groups() const { return groups_; }
  std::optional<size_t> group_of(std::string_view identity) const;

 private:
  std::vector<uint32_t> group_numbers_;  // from 1; 0 if the bucket is not chosen
  size_t groups_ = 0;
};

// One side's rows, kept by group, in a file if need be. For one thread.
class GroupedRows {
 public:
  GroupedRows(size_t groups, size_t width);

  // The first `width` values of `row` are kept, and `note` after them.
  void add(size_t group, Row row, Field note = {});

  // In no order.
  template <typename Visit>
  void for_each(size_t group, Visit visit) const {
    for (const Row row : open_[group]) visit(row);
    for (SpillFile::Place place = last_spilled_[group]; place.bounds > 0;) {
      const auto [batch, earlier] = file_.fetch(place);
      for (const Row row : batch) visit(row);
      place = earlier;
    }
  }

 private:
  size_t width_;
  SpillFile file_;
  std::vector<SpillFile::Place> last_spilled_;
  std::vector<RowBatch> open_;
};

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
  // Makes read() tally each side's rows in these counts, which must outlive that call.
  void tally_in(ColumnCounts& at_source, ColumnCounts& at_target) {
    source_counts_ = &at_source;
    target_counts_ = &at_target;
  }
  // Spares the reading of all other rows that tells a stray from an extra row.
  void ignore_strays() { finds_strays_ = false; }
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
  bool finds_strays_ = true;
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
