// A column that is dropped and added again loses its values, and no trigger fires. If it is the
// last, even the table's definition may read as before, and only the rows can tell. Any such loss
// takes in the last column that had other values than its default, so the tally remembers which
// that is.
// If the new column was filled under another name, the rows differ from their latest changes.
#pragma once

#include "common/control/registration.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::capture {

// Columns are numbered as the table had them when its triggers were made.
class Refills {
 public:
  Refills(Connection& source, const Registration& registration);

  // A statement for the trigger on ibmsnap_seal, which keeps the tally's column up to date.
  std::string note_changes() const;
  // By the rows as they are. -1 if there is none.
  int64_t last_filled() const;
  // Whether a column may have been replaced. `filled` is empty if it is not known.
  bool is_suspect(std::optional<int64_t> filled) const;

 private:
  struct Candidate {
    int64_t number = 0;
    std::string name;
    std::string cd_name;
    std::string default_value;
  };

  bool has_lost_values(std::optional<int64_t> filled) const;
  bool differs_from_changes() const;
  std::string last_filled_sql(std::string Candidate::*name) const;

  Connection& source_;
  int registration_id_;
  std::string table_;
  std::string cd_;
  std::vector<Candidate> key_;      // empty if it has none, or that was renamed
  std::vector<Candidate> columns_;  // the last first
};

}  // namespace synchpoint::capture
