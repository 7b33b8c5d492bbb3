#pragma once

#include "apply/subscribe/member_planner.hpp"

namespace synchpoint::apply {

// Splits NAME=EXPRESSION at the first '=' outside quotes. Throws UsageError.
std::pair<TypedName, std::string> parse_column_flag(const std::string& typed);

// Applies the flags that choose columns and rows to the plans, and has the source examine the
// result. Throws UsageError.
void apply_column_flags(Source& source, const TableRequest& request, const KindRequest& kind,
                        std::vector<MemberPlan>& plans);

}  // namespace synchpoint::apply
