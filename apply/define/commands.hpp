#pragma once

#include "apply/define/request.hpp"

// The commands that define sets. They work beside a daemon, and print their results.
namespace synchpoint::apply {

void subscribe(const SubscribeRequest& request);

// A set, or with `tables` some of its members.
struct SetChoice {
  Address target;
  std::optional<Address> source;
  std::string set;
  Strings tables;  // by their source's name or their own
  bool source_by_flag = false;
};

// Target tables stay. With `force` a source that cannot be reached is left as it is.
void unsubscribe(const SetChoice& choice, bool force);

// Flags the members, so that the next cycle refreshes them. For a whole set this is also the
// user's word that a source which is another, or has gone backwards, may replace its rows.
void order_refresh(const SetChoice& choice);

// Leaves the members out of cycles, and lets their CD rows be pruned.
void park(const SetChoice& choice);
// Flags those of them that are parked for a refresh.
void resume(const SetChoice& choice);

}  // namespace synchpoint::apply
