#pragma once

#include "common/control/registration.hpp"

namespace synchpoint::capture {

// For the engines that do not number columns, so that Capture must. Their names ignore letter case.

// Null if there is none.
const Column* column_named(const TableShape& table, const std::string& name);
int next_column_id(const Registration& registration);
// Makes `key` the only one, or leaves none if it is empty.
void set_key(TableShape& table, const Strings& key);

// The table as its registration has it.
TableShape registered_shape(const Registration& registration);
// `table`, whose columns are taken for the registered ones that have their names.
TableShape numbered_by_name(const Registration& registration, TableShape table);

}  // namespace synchpoint::capture
