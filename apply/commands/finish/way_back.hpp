// The set that a cut-over subscribes at the old database. It has the name of the set that ends, and
// takes the new database's changes from that moment on. So nothing is copied, and nothing that came
// from the old database returns to it.
#pragma once

#include "apply/set/chosen_set.hpp"

namespace synchpoint::apply {

// `ending` is the set at the new database. These two throw UsageError with all that stands in the
// way, and the first changes nothing.
void check_way_back(ChosenSet& ending, const Address& old_database);
void subscribe_way_back(ChosenSet& ending, const Address& old_database);

bool has_yet_to_run(const SetChoice& way_back);
// Unsubscribes such a one, if there is one.
void abandon_way_back(const SetChoice& way_back);
// Likewise activates it, once the old database's triggers are quiet.
void activate_way_back(const SetChoice& way_back);

}  // namespace synchpoint::apply
