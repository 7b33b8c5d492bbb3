#pragma once

#include <vector>

#include "common/db/dialect.hpp"

namespace synchpoint {

// The columns of a stream, of which the client may spell some in hex: see Dialect::bytes_behind().
class HexColumns {
 public:
  HexColumns(const Dialect& dialect, Strings columns);

  // What to ask the server for.
  const Strings& selected() const { return selected_; }
  // For each of those, whether it is to be fetched as bytes.
  const std::vector<bool>& are_bytes() const { return are_bytes_; }
  // Turns fetched rows into those that the stream was asked for.
  void spell(RowBatch& rows) const;

 private:
  Strings selected_;
  std::vector<bool> are_bytes_;
};

}  // namespace synchpoint
