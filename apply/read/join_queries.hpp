#pragma once

#include "apply/read/change_queries.hpp"

namespace synchpoint::apply {

// The changes of a join cannot be told from those of its tables, so they only say which of its
// rows to read again. Those that are gone come as deletes. If that cannot be told either, all rows
// come again, after a truncation.
std::vector<Select> select_join_changes(const Source& source, const Registration& view,
                                        const BoundMember& member, const ChangeRange& range);

}  // namespace synchpoint::apply
