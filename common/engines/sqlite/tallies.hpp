// The check that no row has come or gone unrecorded.
//
// REPLACE can delete a row that the triggers did not see in its way: by a unique index that was
// made and dropped between two looks at the schema, or in one of their blind spots. Nothing is then
// left to tell of it but the number of rows. So the triggers keep a tally, and a table is counted
// after any change of the file's schema, and after a write that its triggers doubted. Harmless
// maintenance thus costs a count, and no refresh.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/db/connection.hpp"

namespace synchpoint::capture {

class Tallies {
 public:
  enum class Scope {
    Due,        // all that need a count
    Uncounted,  // only those that have had none
  };

  // Registrations.
  struct Doubted {
    std::vector<int> miscounted;  // their tables do not have the rows they should
    std::vector<int> refilled;    // see refills.hpp
  };

  explicit Tallies(Connection& source) : source_(source) {}

  bool need_count(Scope scope);
  // Counts in a snapshot, so that writers need not wait while settle() does.
  void count_ahead(Scope scope);

  // Whether all that are due are as they should be. It writes nothing.
  bool agree();

  // The rest need the write lock.

  // Stores the counts.
  Doubted settle(Scope scope);
  // The schema has changed since settle(), but only by our own statements.
  void pass_own_ddl();

 private:
  struct Count {
    int registration_id = 0;
    int64_t doubts = 0;
    std::optional<int64_t> expected;  // both beyond the tally's net_rows
    std::optional<int64_t> found;
    std::optional<int64_t> filled_column;
    bool may_be_refilled = false;

    bool is_wrong() const { return expected && found && expected != found; }
  };

  bool exist();
  void count(Scope scope);

  Connection& source_;
  bool exist_ = false;
  std::optional<std::string> agreed_at_;
  std::vector<Count> counts_;
  std::optional<std::string> counted_at_;  // the catalogue's version
};

// SQL for the inserts less the deletes that a CD table has from a position on. They join the tally
// at the next boundary, so that the application's writes need not count themselves.
std::string net_rows_sql(const std::string& cd, std::string_view commitseq);

// Gives the registration a tally, unless it has one.
void provide_tally(Connection& source, int registration_id);
// For a table whose rows are known to have changed unrecorded. Its next count is taken on trust.
void restart_tally(Connection& source, int registration_id);
void drop_tally(Connection& source, int registration_id);

// Changes with the file's schema, and with the register.
std::string catalogue_version(Connection& source);

}  // namespace synchpoint::capture
