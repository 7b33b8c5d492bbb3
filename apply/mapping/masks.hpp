// The masked columns of a mapping; see apply/model/mask.hpp.
#pragma once

#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// Gives each the expression that reads it, and its type. Throws UsageError if a rule does not suit
// its column, or if another column would give its values away.
void fit_masks(Source& source, const Registration& registration, const Member& member,
               Mapping& mapping);

// Masks a select's values. `places` has the mapped column that each of its columns is a value of,
// or null. Throws UsageError unless the program has the key that the columns were masked with.
void add_masks(Select& select, const Member& member,
               const std::vector<const MappedColumn*>& places);

// Whether different values of the source's are different in the column too.
bool keeps_values_apart(const MappedColumn& mapped);

}  // namespace synchpoint::apply
