// Where a source's changes are kept until they are pruned. Readers see CD and UOW tables, whatever
// lies behind those. It knows nothing of the source's own tables but their registrations.
#pragma once

#include <stop_token>

#include "common/source/register_engine.hpp"

namespace synchpoint::capture {

// One registration's CD table refuses its rows. The others can go on without it.
class BrokenRegistration : public Failure {
 public:
  BrokenRegistration(const Registration& registration, const DatabaseError& cause)
      : Failure("cannot write {0}: {1}. Mend the cause, then run: synchpoint-capture register {2}",
                to_string(registration.cd), cause.what(),
                shell_word(to_string(registration.source))),
        id_(registration.id) {}

  int registration_id() const { return id_; }

 private:
  int id_;
};

// A UOW row.
struct UnitOfWork {
  Position position;
  int64_t id = 0;
  Timestamp commit_time;
  std::string_view log_position;
  Field actor;
  Field login;
  Field origin;
};

// CD rows, in the order of cd_columns(), and then with kUnchangedColumn if the engine has that.
struct TableRows {
  const Registration* registration;
  Binding binding;  // of the values
  RowBatch rows;
};

// The positions of one of Capture's commits.
struct CommitRange {
  Position first;
  Position last;
};

// How far each table may be pruned, as one snapshot shows it.
struct PruneBounds {
  Position captured;
  Position expired;
  Position slowest;  // of the sets

  Registrations registrations;
  std::map<TableName, Position> applied;  // by the slowest member
  std::map<TableName, Position> kept;     // for histories, however old

  Position of(const Registration& registration) const;
  // No CD row may be left without its UOW row.
  Position of_units() const;
};

struct PruneResult {
  int64_t cd_rows = 0;
  int64_t uow_rows = 0;
};

// On a connection that must outlive it. All but prune() work in the caller's transaction.
class ChangeStore {
 public:
  virtual ~ChangeStore() = default;

  virtual void install() = 0;
  virtual void uninstall() = 0;

  // Both may note in the registration's columns where their values are kept. `statements` are
  // evolve()'s.
  virtual void add_table(const RegisterEngine& engine, Registration& registration) = 0;
  virtual void alter_table(RegisterEngine& engine, const Registration& before, Registration& after,
                           const Strings& statements) = 0;
  virtual void drop_table(const Registration& registration) = 0;

  // Keeps it for the next write().
  virtual void add_unit(const UnitOfWork& unit) = 0;
  virtual size_t waiting_bytes() const = 0;
  // `whole` is given if these are all the rows of a commit. Throws BrokenRegistration.
  virtual void write(const std::vector<TableRows>& tables, std::optional<CommitRange> whole) = 0;

  // In short transactions of its own. After `stop` it returns unfinished.
  virtual PruneResult prune(const PruneBounds& bounds, const std::stop_token& stop) = 0;
};

std::unique_ptr<ChangeStore> change_store(Connection& source);

// The two kinds: a table with a row for each change, and the packs of common/db/pack.hpp.
std::unique_ptr<ChangeStore> row_store(Connection& source);
std::unique_ptr<ChangeStore> pack_store(Connection& source);

// For those two: says that the table's CD rows up to `last` may be gone.
void note_pruned(Connection& source, int registration_id, Position last);
// Fewer are left to the server: each VACUUM reads the list of all tables.
constexpr int64_t kRowsWorthReclaiming = 1000;

}  // namespace synchpoint::capture
