#include "apply/compare/buckets.hpp"

#include <algorithm>
#include <bit>

namespace synchpoint::apply {
namespace {

constexpr uint64_t kFewestBuckets = 1 << 12;
constexpr uint64_t kMostBuckets = 1 << 19;
constexpr size_t kGroupBytes = size_t{16} << 20;
constexpr size_t kMatchingBytesPerRow = 96;
constexpr size_t kBufferBytes = size_t{8} << 20;

size_t bucket_of(std::string_view identity, size_t buckets) {
  return hash_bytes(identity) & (buckets - 1);
}

}  // namespace

BucketSums::BucketSums(int64_t expected_rows)
    : buckets_(
          std::bit_ceil(std::clamp<uint64_t>(expected_rows / 4, kFewestBuckets, kMostBuckets))) {}

void BucketSums::add(const RowImager::Image& image, size_t stored_bytes) {
  Bucket& bucket = buckets_[bucket_of(image.identity, buckets_.size())];
  bucket.sum += hash_bytes(image.all);
  bucket.memory += stored_bytes + image.identity.size() + kMatchingBytesPerRow;
  ++rows_;
}

void BucketSums::suspect(std::string_view identity) {
  ++buckets_[bucket_of(identity, buckets_.size())].sum;
}

BucketChoice::BucketChoice(const BucketSums& source, const BucketSums& target, bool all)
    : group_numbers_(source.buckets_.size()) {
  uint64_t filled = kGroupBytes;
  for (size_t index = 0; index < group_numbers_.size(); ++index) {
    const uint64_t memory = source.buckets_[index].memory + target.buckets_[index].memory;
    if (all ? memory == 0 : source.buckets_[index].sum == target.buckets_[index].sum) continue;
    if (filled + memory > kGroupBytes) {
      ++groups_;
      filled = 0;
    }
    filled += memory;
    group_numbers_[index] = static_cast<uint32_t>(groups_);
  }
}

std::optional<size_t> BucketChoice::group_of(std::string_view identity) const {
  const size_t number = group_numbers_[bucket_of(identity, group_numbers_.size())];
  return number == 0 ? std::nullopt : std::optional(number - 1);
}

GroupedRows::GroupedRows(size_t groups, size_t width)
    : width_(width), last_spilled_(groups), open_(groups, RowBatch(width + 1)) {}

void GroupedRows::add(size_t group, Row row, Field note) {
  RowBatch& batch = open_[group];
  for (size_t column = 0; column < width_; ++column) batch.add(row[column]);
  batch.add(note);
  if (batch.memory() < std::min(kBatchBytes, kBufferBytes / open_.size())) return;
  last_spilled_[group] =
      file_.store(std::exchange(batch, RowBatch(width_ + 1)), last_spilled_[group]);
}

}  // namespace synchpoint::apply
