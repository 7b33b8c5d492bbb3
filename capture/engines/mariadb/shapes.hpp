#pragma once

#include "capture/engines/mariadb/statement.hpp"
#include "common/engines/mariadb/cascades.hpp"
#include "common/engines/mariadb/fingerprint.hpp"
#include "common/source/register_engine.hpp"
#include "common/source/registered_shape.hpp"

namespace synchpoint::capture {

// MariaDB numbers no columns, so Capture does, and follows them through the log's statements. These
// functions touch no database.

// The table after an ALTER TABLE. The statement tells which column is which. Their types and the
// key come from `today`, which is null if the table is gone, and may be ahead of the statement:
// whatever does not agree with it is a reason for a refresh.
Inspection after_alteration(const Registration& registration, const Statement& statement,
                            const TableShape* today);

// The log's rows are matched with the cascades that the catalogue has `today`. Where `ddl` leaves a
// doubt that those held all along, this gives `fate` a reason for a repair and a gap. `ddl` is null
// for a change that no statement told of.
void doubt_cascades(const Registration& registration, const Statement* ddl,
                    const BinlogFingerprint& today, Inspection& fate);

}  // namespace synchpoint::capture
