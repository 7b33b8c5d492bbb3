#pragma once

#include "apply/ports/target_rows.hpp"

namespace synchpoint::apply {

// A column as a string. The driver would spell other values in its own way, and a FLOAT has only
// six digits as text.
std::string as_string(const WrittenColumn& written);

// As TargetEngine::read_rows. The driver holds a whole result in memory, so this asks for one page
// after another. They fit together only within a snapshot.
std::unique_ptr<RowStream> read_in_pages(Connection& target, const TableShape& table,
                                         WrittenColumns columns, size_t key_width,
                                         const std::optional<std::string>& condition);

}  // namespace synchpoint::apply
