#pragma once

#include "apply/define/member_planner.hpp"
#include "apply/snapshot/files.hpp"

namespace synchpoint::apply {

// For each engine, the statements that `load` would create the tables with. Not within a
// transaction.
std::vector<FileFacts> write_schema_scripts(Source& source, const std::vector<MemberPlan>& plans,
                                            const std::filesystem::path& folder);

}  // namespace synchpoint::apply
