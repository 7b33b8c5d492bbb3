#pragma once

#include "common/db/common_types.hpp"

namespace synchpoint::apply {

// How the types of mappings compare.

// The type beneath a domain, which has none of its checks.
ColumnType without_domain(ColumnType type);
// Whether a column that changes from `narrow` to `wide` keeps every value that it has.
bool holds_all_of(const ColumnType& wide, const ColumnType& narrow);
// One that so holds both, if there is one.
std::optional<ColumnType> type_for_both(const ColumnType& one, const ColumnType& other);
inline bool is_string(TypeKind kind) { return kind == TypeKind::Text || kind == TypeKind::Binary; }
// Of a source's text: whether it calls strings equal that differ only so.
bool ignores_case(const ColumnType& type);
// How the name of a target's type or collation begins once a new one has taken its own.
constexpr std::string_view kSupersededPrefix = "ibmsnap_former_";
bool is_superseded(const ColumnType& type);
// Whether they are one type of the user's, before and after it got another name or schema.
bool was_renamed(const ColumnType& before, const ColumnType& after);

}  // namespace synchpoint::apply
