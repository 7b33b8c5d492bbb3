#pragma once

#include "apply/mapping/mapping_update.hpp"

namespace synchpoint::apply {

// A change to a member's table that is made together with its refresh. The member keeps it as
// JSON; apply/refresh/reshape.hpp describes its life.
struct PendingChange {
  Mapping before;
  MappingUpdate update;
  bool is_shown = false;  // its rows have committed, and a swap of tables is yet to be finished
};

std::string to_json(const PendingChange& change);
std::optional<PendingChange> pending_change_of(const Member& member);

}  // namespace synchpoint::apply
