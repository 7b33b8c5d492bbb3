#pragma once

#include <map>
#include <string>

#include "common/base/text.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::capture {

// SQLite's names ignore letter case. So a name that is or was registered keeps the spelling that
// the register has, however a later table spells it.
class Spellings {
 public:
  explicit Spellings(const Registrations& registered) {
    for (const auto& [id, registration] : registered) {
      known_[to_lower(registration.source.table)] = registration.source.table;
      for (const TableName& name : registration.former_names)
        known_.try_emplace(to_lower(name.table), name.table);
    }
  }

  TableName of(const std::string& table) const {
    const auto found = known_.find(to_lower(table));
    return {"", found == known_.end() ? table : found->second};
  }

 private:
  std::map<std::string, std::string> known_;  // by their lower case
};

}  // namespace synchpoint::capture
