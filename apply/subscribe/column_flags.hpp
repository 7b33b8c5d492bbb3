#pragma once

#include "apply/subscribe/member_planner.hpp"

namespace synchpoint::apply {

// At the first one outside a name's quotes. Both are empty if there is none.
std::pair<std::string, std::string> split_at_equals(std::string_view typed);

// Splits NAME=EXPRESSION at the first '=' outside quotes. Throws UsageError.
std::pair<TypedName, std::string> parse_column_flag(const std::string& typed);
// Likewise TABLE.COLUMN=TYPE.
std::pair<std::string, std::string> parse_column_type_flag(const std::string& typed);

// Maps the source's column of this name as it is, unless it is mapped or its name is taken.
void take_column(const std::string& name, MemberPlan& plan);

// Applies the flags that choose columns and rows to the plans, and has the source examine the
// result. Throws UsageError.
void apply_column_flags(Source& source, const TableRequest& request, const KindRequest& kind,
                        std::vector<MemberPlan>& plans);

// These throw UsageError. `typed` is a list of the target's columns.
void choose_key(Source& source, const std::string& typed, MemberPlan& plan);
// It may name columns of the source too, which then become the target's.
void choose_groups(const std::string& typed, MemberPlan& plan);

// Sources that share a table may have the same keys, so the constants by which --target-where tells
// their rows apart join the key. `table` is null if there is none yet.
void add_share_to_key(const TableShape* table, MemberPlan& plan);

}  // namespace synchpoint::apply
