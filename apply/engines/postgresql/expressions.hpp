#pragma once

#include "apply/ports/source_engine.hpp"

namespace synchpoint::apply {

// As SourceEngine::examine_expression().
ExpressionFacts examine_in_view(Connection& database, const std::string& rows,
                                const std::string& expression,
                                const std::optional<Strings>& groups);

// For a database that lacks the source's type: the value as text, in a form that fails if it holds
// a label which the source's enum lacks. Empty if the type holds no enum.
std::optional<std::string> with_labels_checked(Connection& source, const std::string& value,
                                               const ColumnType& type);

}  // namespace synchpoint::apply
