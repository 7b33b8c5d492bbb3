#pragma once

#include <map>

#include "common/engines/postgresql/publication.hpp"

namespace synchpoint::capture {

// What the catalogue said of a registered table when Capture last looked. Stored as JSON in
// ibmsnap_register.fingerprint.
struct Fingerprint {
  struct Stamps {
    int64_t file = 0;
    int64_t columns = 0;
    int64_t attachment = 0;
    int64_t key = 0;
    int64_t published = 0;
    std::string identity;
    std::string former_identity;  // that we replaced with FULL; empty if we did not
    std::string scope;            // of a partition, as JSON
  };

  std::string origin;  // the database whose OIDs these are; empty in the first release's
  int64_t table = 0;
  std::string digest;
  std::string publication;  // the version of its row
  Strings type_members;     // the labels of its enums and the fields of its composites
  std::string type_forms;   // a hash of the rest of its types; empty in the first release's
  Strings generators;       // the expressions and functions of the columns that Apply computes
  int64_t last_column = 0;  // the highest id given out, dropped columns included

  bool partitioned = false;
  int64_t root_entry = 0;       // by which the publication covers partitions that it does not list
  bool lacks_identity = false;  // or another statement that Capture can do without has yet to run
  RowDetail row_detail =
      RowDetail::Key;  // the registration's, for which the identities were chosen
  std::map<int64_t, Stamps> parts;
};

std::string to_json(const Fingerprint& fingerprint);
// As it is stored. Its OIDs may be another database's, and mean other tables here.
Fingerprint stored_fingerprint(const Registration& registration);
// Only as far as it holds in this database, whose origin is given. After a restore from a dump it
// is of no table, so that the registration counts as dropped.
Fingerprint local_fingerprint(Connection& source, const Registration& registration,
                              const std::string& origin);
std::string read_origin(Connection& source);

// The names of the generated columns whose values the log omits.
Strings computed_columns(const Registration& registration);

// For each table that exists, a value that changes with any DDL that may concern it.
std::map<int64_t, std::string> read_digests(Connection& source, const std::vector<int64_t>& tables);

// The table as it is now. Read the digest first: a change that slips in between is then met again.
Fingerprint take_fingerprint(Connection& source, const Registration& registration, int64_t table,
                             const std::string& digest, const std::vector<Part>& parts);

// Of a part that it still has.
bool was_attached_again(const Fingerprint& now, int64_t oid, const Fingerprint::Stamps& then);

// Why the table's rows may have changed without a word in the log, if they may. Parts that came or
// went are not its concern.
std::optional<std::string> unlogged_change(const Fingerprint& before, const Fingerprint& now);
// Of those reasons, the ones for which a history lacks changes, or has them wrong.
std::optional<std::string> missed_changes(const Fingerprint& before, const Fingerprint& now);

}  // namespace synchpoint::capture
