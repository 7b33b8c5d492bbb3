#include "common/db/row_batch.hpp"

#include <array>
#include <charconv>

#include "common/error.hpp"

namespace synchpoint {

void RowBatch::add_integer(int64_t value) {
  std::array<char, 20> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
  add(std::string_view(digits.data(), end - digits.data()));
}

void RowBatch::add_row(Row row) {
  const uint32_t start = row.bounds_[0] & ~Row::kNullBit;
  const uint32_t length = (row.bounds_[width_] & ~Row::kNullBit) - start;
  if (bytes_.size() + length >= Row::kNullBit) overflow();
  const uint32_t shift = static_cast<uint32_t>(bytes_.size()) - start;
  bytes_.append(row.bytes_ + start, length);
  for (size_t column = 1; column <= width_; ++column)
    bounds_.push_back(row.bounds_[column] + shift);
}

void RowBatch::clear() {
  bytes_.clear();
  if (bytes_.capacity() > 4 * kBatchBytes) bytes_.shrink_to_fit();
  bounds_.resize(1);
}

void RowBatch::shrink() {
  bytes_.shrink_to_fit();
  bounds_.shrink_to_fit();
}

void RowBatch::overflow() {
  throw Failure("a row is larger than 2 GB in text form; leave its largest column out");
}

}  // namespace synchpoint
