#pragma once

#include "common/control/registration.hpp"
#include "common/engines/mariadb/cascades.hpp"
#include "common/engines/mariadb/partitions.hpp"

namespace synchpoint::capture {

// What is kept of a registered table besides its columns. Stored as JSON in
// ibmsnap_register.fingerprint.
struct BinlogFingerprint {
  // The rank of the log's end at its registration, which knew all DDL before that.
  uint64_t since = 0;
  std::vector<Cascade> cascades;
  std::vector<CascadingKey> keys;  // by which those come; none in the first release's

  std::string row_end;            // its column of that meaning, if it is system-versioned
  bool knows_partitions = false;  // if not, the next audit adds to their bounds
  PartitionBounds partitions;

  static BinlogFingerprint of(const Registration& registration);
  std::string json() const;
};

}  // namespace synchpoint::capture
