#pragma once

#include "capture/run/route.hpp"

namespace synchpoint::capture {

// Where a CD row stands: its transaction, and its place there.
struct Sequence {
  Position commit;
  int64_t intent = 0;
};

// A registration, with the CD rows that wait to be written for it.
class CapturedTable {
 public:
  CapturedTable(Registration& registration, Binding binding);

  Registration& registration() const { return *registration_; }

  // Why the change cannot be made into a true CD row, if it cannot.
  std::optional<std::string> flaw(const Route& route, const LogChange& change) const;
  // Whether --skip-unchanged-rows passes over it.
  bool skips(const Route& route, const LogChange& change) const;
  // Each new row takes the next intent.
  void add(const Route& route, const LogChange& change, Sequence& sequence);
  void add_truncation(Sequence& sequence);

  size_t memory() const { return rows_.memory(); }
  // Returns the number of rows written.
  size_t write(Connection& source);

  // Whether a retired column's last position has moved since this was last asked.
  bool take_columns_changed() { return std::exchange(columns_changed_, false); }

 private:
  void begin_row(Operation operation, Sequence& sequence);
  void add_row(Operation operation, const Route& route, const LogChange& change,
               Sequence& sequence);

  Registration* registration_;
  BulkInsert into_;
  RowBatch rows_;
  bool needs_whole_before_;
  bool columns_changed_ = false;
};

}  // namespace synchpoint::capture
