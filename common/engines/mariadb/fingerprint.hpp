#pragma once

#include "common/control/registration.hpp"
#include "common/engines/mariadb/cascades.hpp"

namespace synchpoint::capture {

// What is kept of a registered table besides its columns. Stored as JSON in
// ibmsnap_register.fingerprint.
struct BinlogFingerprint {
  uint64_t since =
      0;  // the rank of the log's end at its registration, which knew all DDL before that
  std::vector<Cascade> cascades;
  std::vector<CascadingKey> keys;  // by which those come; none in the first release's

  std::string row_end;  // its column of that meaning, if it is system-versioned

  static BinlogFingerprint of(const Registration& registration);
  std::string json() const;
};

}  // namespace synchpoint::capture
