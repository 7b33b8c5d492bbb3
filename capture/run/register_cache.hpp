#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "capture/log/log_engine.hpp"
#include "capture/run/route.hpp"
#include "common/source/register_editor.hpp"

namespace synchpoint::capture {

// Where a CD row stands: its transaction, and its place there.
struct Sequence {
  Position commit;
  int64_t intent = 0;
};

// A registration, with the CD rows that wait to be written for it.
class CapturedTable {
 public:
  CapturedTable(Registration& registration, const LogEngine& engine);

  Registration& registration() const { return *registration_; }

  // Why the change cannot be made into a true CD row, if it cannot.
  std::optional<std::string> flaw(const Route& route, const LogChange& change) const;
  // Whether --skip-unchanged-rows passes over it.
  bool skips(const Route& route, const LogChange& change) const;
  // Each new row takes the next intent.
  void add(const Route& route, const LogChange& change, Sequence& sequence);
  void add_truncation(Sequence& sequence);

  size_t memory() const { return rows_.memory(); }
  TableRows take_rows();

  // Whether a column's last or initial position has moved since this was last asked.
  bool take_columns_changed() { return std::exchange(columns_changed_, false); }

 private:
  void add_unchanged(Operation operation, const Route& route, const LogChange& change,
                     const Sequence& sequence);
  void begin_row(Operation operation, Sequence& sequence);
  void add_row(Operation operation, const Route& route, const LogChange& change,
               Sequence& sequence);

  Registration* registration_;
  bool lists_unchanged_;  // the CD table has kUnchangedColumn
  Binding binding_;
  RowBatch rows_;
  bool needs_whole_before_;
  bool columns_changed_ = false;
};

// The register as the running Capture holds it: where each table's changes go, and what has yet to
// be written in the open transaction.
class RegisterCache {
 public:
  struct Destination {
    CapturedTable* table;
    bool is_partition;
    std::optional<Route> route;  // found at the first change after the table was described
  };

  RegisterCache(Connection& source, const LogEngine& engine)
      : source_(source), engine_(engine), store_(change_store(source)) {}

  ChangeStore& store() const { return *store_; }

  // Both discard what has not been written.
  void load();
  void index_tables();  // after a registration's columns or parts have changed

  Registrations& registrations() { return registrations_; }
  // Empty for a table that is not registered.
  std::span<Destination> destinations(int64_t log_id);

  void note_rows_added(CapturedTable& table, size_t bytes);
  void note_cascade(Registration& registration, Position position);
  size_t waiting_bytes() const { return waiting_bytes_ + store_->waiting_bytes(); }
  size_t tables_fed() const { return fed_.size(); }
  // Writes the waiting CD and UOW rows, and returns the number of the first.
  size_t write_rows(std::optional<CommitRange> whole);

  // For a commit that goes from `before` to `now`. Saves the positions that have moved in each
  // registration that was fed; or returns them as recent_positions, if they were saved just now.
  std::optional<std::string> write_register(Position before, Position now);
  // Makes the next call save them.
  void settle_soon() { next_settling_ = Deadline(); }
  // Rises whenever the registrations are loaded or indexed anew.
  int version() const { return version_; }

 private:
  using PositionOf = std::function<std::optional<Position>(const Registration&)>;
  // "column = CASE ... END", for the unsettled registrations. Empty if none has a position.
  std::string assignment(std::string_view column, const PositionOf& position_of) const;

  Connection& source_;
  const LogEngine& engine_;
  std::unique_ptr<ChangeStore> store_;
  Registrations registrations_;
  std::map<int, CapturedTable> tables_;
  std::unordered_map<int64_t, std::vector<Destination>> destinations_;
  std::set<int> fed_;        // have new CD rows in the open transaction
  std::set<int> unsettled_;  // have positions that their own rows of the register lack
  Position settled_;         // up to which those rows have all
  Deadline next_settling_;
  int version_ = 0;
  size_t waiting_bytes_ = 0;
};

}  // namespace synchpoint::capture
