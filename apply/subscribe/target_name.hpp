#pragma once

#include "apply/ports/target_types.hpp"

namespace synchpoint::apply {

// Where the engine folds names, the case that the user typed is the one meant.
std::string target_spelling(const TargetTypes& engine, const TypedName& typed);
// The value of a flag that takes TABLE or SCHEMA.TABLE. Throws UsageError.
TableName parse_target_name(TargetTypes& engine, const std::string& typed, std::string_view flag,
                            const std::string& default_schema);

}  // namespace synchpoint::apply
