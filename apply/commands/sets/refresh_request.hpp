// The user's orders for a refresh, and the answers to them.
#pragma once

#include "apply/set/chosen_set.hpp"

namespace synchpoint::apply {

struct RefreshRequest {
  RefreshMode mode = RefreshMode::Standard;
  std::optional<Subset> subset;
  bool same_subset = false;  // as the member remembers
  Duration wait{};           // for a replica's Capture

  bool has_subset() const { return subset || same_subset; }
};

// Flags the members, so that the next cycle refreshes them, and returns their targets. For a whole
// set this is also the user's word that a source which is another, or has gone backwards, may
// replace its rows.
std::vector<TableName> order_refresh(const SetChoice& choice, const RefreshRequest& request);

struct Repair {
  TableName target;
  // Reload instead: a repair skips rows with changes in flight, and some would stay wrong.
  bool skips_pending_changes = false;
};

// Flags these members for a differential refresh, or a standard one if they have no key.
void order_repair(const SetChoice& choice, const std::vector<Repair>& repairs);

// What became of some members' refreshes.
struct RefreshResults {
  std::string text;  // a line for each
  bool as_ordered = true;
};

RefreshResults read_refresh_results(const SetChoice& choice, const std::vector<TableName>& targets);

}  // namespace synchpoint::apply
