// The tables that hold PostgreSQL's packs, and the views that show them as CD and UOW tables.
#pragma once

#include "common/control/registration.hpp"

namespace synchpoint {

// The fields of a CD row's line. The values follow, each at its column's cd_field or before_field.
constexpr int kIntentField = 0;
constexpr int kOperationField = 1;
constexpr int kUnchangedField = 2;
constexpr int kFirstValueField = 3;

void create_pack_tables(Connection& source);
void drop_pack_tables(Connection& source);

// Both give the CD columns that are new the next free fields.
void create_cd_view(Connection& source, Registration& registration);
void alter_cd_view(Connection& source, const Registration& before, Registration& after);

// Turns the CD and UOW tables of layout level 1 into views, with their rows. `give_rights` gives
// the second relation the owner and the grants of the first.
void pack_old_tables(Connection& source,
                     const std::function<void(const TableName&, const TableName&)>& give_rights);

}  // namespace synchpoint
