#pragma once

#include <optional>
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

}  // namespace synchpoint::apply
