#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace synchpoint {

// One value, or NULL. Between engines values travel in one text form: PostgreSQL's, in UTC with
// ISO dates. docs/types.md describes it.
using Field = std::optional<std::string_view>;

// A view of one row of a RowBatch, valid until the batch changes. Reading a column that it
// does not have throws Failure.
class Row {
 public:
  Row() = default;

  size_t width() const { return width_; }

  Field operator[](size_t column) const {
    if (column >= width_) throw_no_column(column, width_);
    const uint32_t end = bounds_[column + 1];
    if ((end & kNullBit) != 0) return std::nullopt;
    const uint32_t start = bounds_[column] & ~kNullBit;
    return std::string_view(bytes_ + start, end - start);
  }

  // The first `columns` fields, run together.
  std::string_view bytes(size_t columns) const {
    if (columns == 0) return "";
    if (columns > width_) throw_no_column(columns - 1, width_);
    const uint32_t start = bounds_[0] & ~kNullBit;
    return {bytes_ + start, (bounds_[columns] & ~kNullBit) - start};
  }

  // Two steps that have the processor fetch the row before it is read; the second waits for the
  // first. Unless they are inlined early, GCC takes them to do nothing.
  [[gnu::always_inline]] void prefetch_bounds() const { __builtin_prefetch(bounds_); }
  [[gnu::always_inline]] void prefetch_bytes() const {
    const char* start = bytes_ + (bounds_[0] & ~kNullBit);
    __builtin_prefetch(start);
    __builtin_prefetch(start + 64);
  }

  // The same row without its first `columns`.
  Row from(size_t columns) const {
    const size_t skipped = std::min(columns, width_);
    return {bytes_, bounds_ + skipped, width_ - skipped};
  }

 private:
  friend class RowBatch;
  static constexpr uint32_t kNullBit = 1U << 31;

  Row(const char* bytes, const uint32_t* bounds, size_t width)
      : bytes_(bytes), bounds_(bounds), width_(width) {}
  [[noreturn]] static void throw_no_column(size_t column, size_t width);

  const char* bytes_ = nullptr;
  const uint32_t* bounds_ = nullptr;
  size_t width_ = 0;
};

// Rows of one width in two flat buffers, so that no value needs an allocation of its own.
// Reading a row that it does not have throws Failure.
class RowBatch {
 public:
  class Iterator {
   public:
    Iterator(const RowBatch* batch, size_t row) : batch_(batch), row_(row) {}
    Row operator*() const { return (*batch_)[row_]; }
    Iterator& operator++() { return ++row_, *this; }
    bool operator==(const Iterator&) const = default;

   private:
    const RowBatch* batch_;
    size_t row_;
  };

  explicit RowBatch(size_t width = 1) : width_(width) {}
  // From the buffers that bytes() and bounds() gave.
  RowBatch(size_t width, std::string bytes, std::vector<uint32_t> bounds)
      : width_(width), bytes_(std::move(bytes)), bounds_(std::move(bounds)) {}

  // Just the first `width` fields of that row.
  static RowBatch of(Row row, size_t width) {
    RowBatch batch(width);
    batch.reserve(row.bytes(width).size(), 1);
    batch.add_row(row);
    return batch;
  }

  size_t width() const { return width_; }
  size_t size() const { return width_ == 0 ? 0 : (bounds_.size() - 1) / width_; }
  bool empty() const { return bounds_.size() == 1; }
  size_t memory() const { return bytes_.size() + bounds_.size() * sizeof(uint32_t); }
  size_t bytes_between(size_t first_row, size_t end_row) const {
    if (!has_rows(std::max(first_row, end_row))) throw_no_row(end_row - 1);
    return (bounds_[end_row * width_] - bounds_[first_row * width_]) & ~Row::kNullBit;
  }

  Row operator[](size_t row) const {
    if (row >= bounds_.size() || !has_rows(row + 1)) throw_no_row(row);
    return {bytes_.data(), bounds_.data() + row * width_, width_};
  }
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }

  void reserve(size_t bytes, size_t rows) {
    bytes_.reserve(bytes);
    bounds_.reserve(rows * width_ + 1);
  }

  // Rows are filled field by field.
  void add(Field field) {
    if (field) bytes_.append(*field);
    end_field(!field);
  }
  void add_integer(int64_t value);
  // The first width() fields of `row`.
  void add_row(Row row);

  // For a field that is built in pieces: append to the buffer, then end the field.
  std::string& buffer() { return bytes_; }
  void end_field(bool null = false) {
    if (bytes_.size() >= Row::kNullBit) overflow();
    bounds_.push_back(static_cast<uint32_t>(bytes_.size()) | (null ? Row::kNullBit : 0));
  }

  // Keeps the buffers for the next rows, unless an outsized value has grown them.
  void clear();
  // Gives back the buffers' spare room.
  void shrink();

  const std::string& bytes() const { return bytes_; }
  const std::vector<uint32_t>& bounds() const { return bounds_; }

 private:
  // Without the division that size() takes.
  bool has_rows(size_t count) const { return count * width_ < bounds_.size(); }
  [[noreturn]] void throw_no_row(size_t row) const;
  [[noreturn]] static void overflow();

  size_t width_;
  std::string bytes_;
  std::vector<uint32_t> bounds_{0};  // where each field ends, after a leading zero
};

// The size at which a stream of rows is cut into batches.
constexpr size_t kBatchBytes = size_t{1} << 20;

// The largest row, in text form, that is replicated. With its old values and their escapes it must
// fit in one message to PostgreSQL, which takes 1 GB.
constexpr size_t kMaxRowBytes = size_t{240} << 20;

}  // namespace synchpoint
