#pragma once

#include "apply/engine/target_engine.hpp"

namespace synchpoint::apply {

// Where the engine folds names, the case that the user typed is the one meant.
std::string target_spelling(const TargetEngine& engine, const TypedName& typed);
// The value of a flag that takes TABLE or SCHEMA.TABLE. Throws UsageError.
TableName parse_target_name(TargetEngine& engine, const std::string& typed, std::string_view flag,
                            const std::string& default_schema);

}  // namespace synchpoint::apply
