#pragma once

#include <optional>
#include <string>

#include "common/db/address.hpp"

namespace synchpoint::apply {

// What `conflicts` was asked for. With a target, only that replica's.
struct ConflictQuery {
  std::optional<Address> source;
  std::optional<Address> target;
  std::optional<std::string> set;
  int64_t after = 0;  // a conflict_id
  bool as_json = false;
  bool acknowledge = false;  // lists only those that are not yet, and marks them
};

// Prints them, oldest first.
void list_conflicts(const ConflictQuery& query);

}  // namespace synchpoint::apply
