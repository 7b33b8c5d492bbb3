#pragma once

#include <vector>
#include "apply/compare/row_image.hpp"
#include "apply/read/spool.hpp"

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

}  // namespace synchpoint::apply
