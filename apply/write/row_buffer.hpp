#pragma once

#include <functional>
#include "apply/write/table_writer.hpp"

namespace synchpoint::apply {

// Gathers rows, and hands them on a batch at a time.
class RowBuffer {
 public:
  RowBuffer(size_t width, std::function<void(Rows)> write)
      : batch_(width), write_(std::move(write)) {}

  void add(Row row) {
    batch_.add_row(row);
    if (batch_.memory() >= kBatchBytes) flush();
  }

  void flush() {
    write_(map_to(batch_, std::identity()));
    batch_.clear();
  }

 private:
  RowBatch batch_;
  std::function<void(Rows)> write_;
};

}  // namespace synchpoint::apply
