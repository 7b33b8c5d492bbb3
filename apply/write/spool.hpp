#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "common/db/row_batch.hpp"
#include "common/file_descriptor.hpp"

namespace synchpoint::apply {

using SharedBatch = std::shared_ptr<const RowBatch>;

// The memory that some spools share, and the nameless temporary file that takes what exceeds it.
// It must outlive them.
class SpoolSpace {
 public:
  explicit SpoolSpace(size_t memory_bytes) : memory_left_(memory_bytes) {}

 private:
  friend class Spool;

  void append(const void* data, size_t size);
  void read(off_t offset, void* data, size_t size) const;

  size_t memory_left_;
  std::optional<FileDescriptor> file_;
  off_t file_size_ = 0;
};

// Batches of rows, kept to be read any number of times.
class Spool {
 public:
  explicit Spool(SpoolSpace& space) : space_(&space) {}

  void add(RowBatch batch);
  size_t batch_count() const { return entries_.size(); }
  SharedBatch batch(size_t index) const;
  size_t row_count() const { return row_count_; }
  size_t bytes() const { return bytes_; }

 private:
  struct Spilled {
    off_t offset;
    size_t width;
    size_t bytes;
    size_t bounds;
  };

  SpoolSpace* space_;
  std::vector<std::variant<SharedBatch, Spilled>> entries_;
  size_t row_count_ = 0;
  size_t bytes_ = 0;
};

}  // namespace synchpoint::apply
