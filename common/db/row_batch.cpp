#include "common/db/row_batch.hpp"

#include <array>
#include <charconv>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace synchpoint {
namespace {

constexpr std::string_view kUnexpectedResult =
    "Check that the server's version is supported, and that no control table was altered";

}  // namespace

void Row::throw_no_column(size_t column, size_t width) {
  throw Failure("a result has {}, where at least {} were expected. {}",
                count_of(static_cast<int64_t>(width), "column"), column + 1, kUnexpectedResult);
}

void RowBatch::throw_no_row(size_t row) const {
  throw Failure("a result has {}, and so no row {}. {}",
                count_of(static_cast<int64_t>(size()), "row"), row + 1, kUnexpectedResult);
}

void RowBatch::add_integer(int64_t value) {
  std::array<char, 20> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
  add(std::string_view(digits.data(), end - digits.data()));
}

void RowBatch::add_row(Row row) {
  if (width_ == 0) return;
  const std::string_view fields = row.bytes(width_);
  if (bytes_.size() + fields.size() >= Row::kNullBit) overflow();
  const uint32_t shift = static_cast<uint32_t>(bytes_.size()) - (row.bounds_[0] & ~Row::kNullBit);
  bytes_.append(fields);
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
