#pragma once

#include "apply/commands/snapshot/files.hpp"
#include "apply/subscribe/member_planner.hpp"

namespace synchpoint::apply {

// A script for each engine, which creates the tables. With `whole_schema` the source's own engine
// gets every object in the source's words, and the others what needs no server to translate it. Not
// within a transaction.
std::vector<FileFacts> write_schema_scripts(Source& source, const std::vector<MemberPlan>& plans,
                                            const std::filesystem::path& folder, bool whole_schema);

}  // namespace synchpoint::apply
