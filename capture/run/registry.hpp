#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "capture/run/captured_table.hpp"
#include "capture/source_engine.hpp"

namespace synchpoint::capture {

// One registration's CD table refuses its rows. The others can go on without it.
class BrokenRegistration : public Failure {
 public:
  BrokenRegistration(const Registration& registration, const DatabaseError& cause)
      : Failure("cannot write {0}: {1}. Mend the cause, then run: synchpoint-capture register {2}",
                to_string(registration.cd), cause.what(), to_string(registration.source)),
        id_(registration.id) {}

  int registration_id() const { return id_; }

 private:
  int id_;
};

// The register as the running Capture holds it: where each table's changes go, and what has yet to
// be written in the open transaction.
class Registry {
 public:
  struct Destination {
    CapturedTable* table;
    bool is_partition;
    std::optional<Route> route;  // found at the first change after the table was described
  };

  Registry(Connection& source, const SourceEngine& engine) : source_(source), engine_(engine) {}

  // Both discard what has not been written.
  void load();
  void index_tables();  // after a registration's columns or parts have changed

  Registrations& registrations() { return registrations_; }
  // Empty for a table that is not registered.
  std::span<Destination> destinations(int64_t log_id);

  void note_rows_added(CapturedTable& table, size_t bytes);
  size_t waiting_bytes() const { return waiting_bytes_; }
  size_t tables_fed() const { return fed_.size(); }
  // Writes the waiting CD rows, and returns their number.
  size_t write_rows();

  // Has the next write_register() save the whole row, and raise the register's level.
  void note_changed(const Registration& registration) { changed_.insert(registration.id); }
  // Returns whether anything but positions was saved.
  bool write_register();

 private:
  Connection& source_;
  const SourceEngine& engine_;
  Registrations registrations_;
  std::map<int, CapturedTable> tables_;
  std::unordered_map<int64_t, std::vector<Destination>> destinations_;
  std::set<int> fed_;  // have new CD rows in the open transaction
  std::set<int> changed_;
  size_t waiting_bytes_ = 0;
};

}  // namespace synchpoint::capture
