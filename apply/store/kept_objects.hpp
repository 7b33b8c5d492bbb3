// What a set with --whole-schema remembers of its target's schema.
#pragma once

#include <map>

#include "common/control/control_tables.hpp"

namespace synchpoint::apply {

// A row of ibmsnap_subs_objects: an index, a view or the like that stands for one of the source's,
// and so goes when that does.
struct KeptObject {
  std::string kind;
  std::string name;
  std::optional<TableName> table;
  // Of its text at each end when it was made, since two servers may spell one thing differently.
  std::string source_digest;
  std::string target_digest;
  Strings wake;  // to run when its set ends
  int64_t wake_order = 0;

  bool operator==(const KeptObject&) const = default;
};

using KeptObjects = std::map<std::string, KeptObject>;  // by an id

std::string definition_digest(std::string_view text);

KeptObjects read_kept_objects(Connection& target, const std::string& set_name);
// Writes the difference, in a transaction of its own unless one is open.
void save_kept_objects(Connection& target, const std::string& set_name, const KeptObjects& before,
                       const KeptObjects& after);

// The rows of ibmsnap_subs_drift: how the target's schema differs from the source's.
Strings read_drift(Connection& target, const std::string& set_name);
// Returns the lines that are new.
Strings save_drift(Connection& target, const std::string& set_name, const Strings& lines);

}  // namespace synchpoint::apply
