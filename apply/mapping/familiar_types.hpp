// A plain copy on another engine gets the types that an application expects there: boolean for
// MariaDB's TINYINT(1), an enum for its ENUM, a timestamp for SQLite's DATETIME. Such a *familiar*
// type holds less than the source's column can. So the first value that does not fit has the column
// listed in Member::outgrown_columns, and the member is refreshed with the next type. The last is
// the one that holds all.
#pragma once

#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// For the columns that are new or of a new type since `before`, or have a familiar type. Makes the
// types that they need, and so is a part of the table's DDL.
void choose_familiar_types(Source& source, Target& target, const Member& member,
                           const Registration& registration, const Mapping& before,
                           Mapping& mapping);

}  // namespace synchpoint::apply
