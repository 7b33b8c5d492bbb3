#pragma once

#include "common/db/table_shape.hpp"

namespace synchpoint {

// Types in the terms that registrations and mappings have them in, which are PostgreSQL's.

constexpr int64_t kMicroseconds = 6;

// Whether its scale is that of a fraction of a second.
bool has_fraction(TypeKind kind);

// The widest of its kind.
ColumnType common_type(TypeKind kind);
ColumnType integer_type(int64_t bytes);
ColumnType decimal_type(int64_t digits, int64_t scale);
ColumnType single_precision_type();
ColumnType varchar_type(int64_t characters);
// One that other engines take for text.
ColumnType other_type(std::string declaration, std::string_view base);

}  // namespace synchpoint
