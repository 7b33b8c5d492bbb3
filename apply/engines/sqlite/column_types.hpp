// The columns that a SQLite target gets, and how values go into those and into the user's own.
//
// SQLite has few types, so a declaration also says how its column's values are spelt. That keeps
// one spelling in each column, whichever version of Apply made it.
#pragma once

#include <optional>
#include <string>

#include "apply/ports/target_engine.hpp"

namespace synchpoint::apply {

// With its collation.
std::string sqlite_declaration(const NewColumn& column);
// The one that takes the type's values unchanged, whatever their order then is.
std::string plain_sqlite_declaration(const ColumnType& source);
// The built-in one that compares as the source's column does; empty for BINARY.
std::string sqlite_collation(const ColumnType& source);
// What follows a time in UTC in such a column.
std::string_view utc_suffix(const ColumnType& column);

std::optional<ValueRule> sqlite_rule(const ColumnType& source, const Column& column);
Spelling sqlite_spelling(const ColumnType& source, const WrittenColumn& written);

// SQL for the column's values as a column of that declaration spells them. Empty if its affinity
// is enough.
std::optional<std::string> respelt_for(const Column& column, const std::string& declaration);

}  // namespace synchpoint::apply
