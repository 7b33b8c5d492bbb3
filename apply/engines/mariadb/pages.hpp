#pragma once

#include "apply/ports/target_engine.hpp"

namespace synchpoint::apply {

// As TargetEngine::read_rows. The driver holds a whole result in memory, so this asks for one page
// after another. They fit together only within a snapshot.
std::unique_ptr<RowStream> read_in_pages(Connection& target, const TableShape& table,
                                         WrittenColumns columns, size_t key_width,
                                         const std::optional<std::string>& condition);

}  // namespace synchpoint::apply
