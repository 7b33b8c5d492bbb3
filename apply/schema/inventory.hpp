// What a source has besides the parts of its tables that are translated.
#pragma once

#include "apply/ports/schema_object.hpp"
#include "apply/schema/report.hpp"
#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// Each such object is found at the target, by its name, or else listed. Those that belong to no
// table are looked at only for the `whole_set`.
void take_inventory(Source& source, const LockedSet& set, bool whole_set, SchemaReport& report);

// Makes the sequences that no column owns, and moves them. In a twin it moves all.
// Returns whether it could read those of all the numbered columns too.
bool carry_sequences(Source& source, const LockedSet& set, bool is_twin, SchemaReport& report);

void list_hidden_objects(Source& source, SchemaReport& report);

// How much it matters that the target lacks the object.
SchemaReport::Weight weight_of(const SchemaObject& object);

}  // namespace synchpoint::apply
