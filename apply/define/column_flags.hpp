#pragma once

#include "apply/define/member_planner.hpp"

namespace synchpoint::apply {

// Applies --exclude-column, --column and --where to the plans. Throws UsageError.
void apply_column_flags(Source& source, const TableRequest& request,
                        std::vector<MemberPlan>& plans);

}  // namespace synchpoint::apply
