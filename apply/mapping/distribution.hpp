// What a member can be if its source has a distribution database. Filters and expressions are then
// worked out on the changes there, and on the rows of a refresh at the source. Both must agree, so
// they may use only what every database of the engine has.
#pragma once

#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// Why the member needs its changes to be beside the source's tables, with the remedy; if it does,
// and they are not.
std::optional<std::string> need_to_be_beside(const Source& source, const Registration& registration,
                                             const Member& member, const Mapping& mapping);

// What it would ask of a distribution database, if the source were to get one.
StoreNeed store_need(Source& source, const Registration& registration, const Member& member,
                     const Mapping& mapping);

// Whether a query of changes can work out a generated column that the log omits.
bool can_be_computed(const SourceEngine& engine, const Registration& table,
                     const RegisteredColumn& generated);

}  // namespace synchpoint::apply
