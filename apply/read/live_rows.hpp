#pragma once

#include "common/control/registration.hpp"
#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::apply {

// What follows FROM to give the rows that a complete CCD's source had, under the CCD's name and
// with its columns: at the end, or `as_of` a position. Within a transaction.
std::string live_rows(Connection& connection, const Registration& ccd, const TableShape& table,
                      std::optional<Position> as_of = {});

}  // namespace synchpoint::apply
