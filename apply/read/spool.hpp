#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <variant>
#include <vector>

#include "common/base/file_descriptor.hpp"
#include "common/db/row_batch.hpp"

namespace synchpoint::apply {

// A nameless temporary file for batches of rows, made when the first is stored. One thread stores;
// any may fetch what it has been told of.
class SpillFile {
 public:
  struct Place {
    off_t offset = 0;
    size_t width = 0;
    size_t bytes = 0;
    size_t bounds = 0;  // 0 if this is no place
  };

  // `link` is kept with the batch, so that a chain of them takes no memory.
  Place store(const RowBatch& batch, const Place& link);
  std::pair<RowBatch, Place> fetch(const Place& place) const;

 private:
  void append(const void* data, size_t size);
  void read(off_t& offset, void* data, size_t size) const;

  std::optional<FileDescriptor> file_;
  off_t file_size_ = 0;
};

using SharedBatch = std::shared_ptr<const RowBatch>;

// The memory that some spools share, and the nameless temporary file that takes what exceeds it.
// It must outlive them. One thread fills them all.
class SpoolSpace {
 public:
  explicit SpoolSpace(size_t memory_bytes) : memory_left_(memory_bytes) {}

  // Whoever waits for a spool that is not closed gets this error instead.
  void fail(std::exception_ptr error);

 private:
  friend class Spool;

  size_t memory_left_;
  SpillFile file_;

  std::mutex mutex_;  // for the spools' contents, and the error
  std::condition_variable changed_;
  std::exception_ptr error_;
};

// Batches of rows, kept to be read any number of times. Another thread may read while it fills.
class Spool {
 public:
  struct Size {
    size_t rows = 0;
    size_t bytes = 0;
  };

  explicit Spool(SpoolSpace& space) : space_(&space) {}

  void add(RowBatch batch);
  void close();

  // Waits until it is there. Null if the spool was closed with fewer.
  SharedBatch batch(size_t index) const;
  // Waits until the spool is closed.
  Size size() const;

 private:
  using Entry = std::variant<SharedBatch, SpillFile::Place>;

  Entry store(RowBatch batch);
  std::optional<Entry> await(size_t index) const;

  SpoolSpace* space_;
  std::vector<Entry> entries_;
  Size size_;
  bool closed_ = false;
};

}  // namespace synchpoint::apply
