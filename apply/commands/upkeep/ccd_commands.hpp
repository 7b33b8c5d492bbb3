// The commands that look after CCDs. They print their results.
#pragma once

#include "apply/set/chosen_set.hpp"

namespace synchpoint::apply {

struct ExternalCcds {
  Address database;
  Strings tables;
  bool condensed = false;
  std::optional<std::string> key;
};

// Makes CCDs that another program maintains sources. Those of one call move on together.
void register_external_ccds(const ExternalCcds& request);
void unregister_external_ccds(const ExternalCcds& request);

// Deletes the rows of the set's CCDs that are older than `age` and that no reader needs, after
// copying them to `archive`, a table's name, if that is given.
void prune_ccds(const SetChoice& choice, std::chrono::seconds age,
                const std::optional<std::string>& archive);

}  // namespace synchpoint::apply
