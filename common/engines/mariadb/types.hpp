#pragma once

#include "common/db/table_shape.hpp"

namespace synchpoint::mariadb {

// A column's type as the catalogue spells it, such as "int(5) unsigned" or "char(2) COLLATE
// ascii_bin".
struct NativeType {
  explicit NativeType(std::string_view declaration);

  std::string base;
  std::string arguments;  // between its parentheses
  std::string attributes;
  std::string collation;

  std::string without_collation() const;
  int64_t argument(size_t index) const;  // 0 if it has none there
  bool is_unsigned() const { return attributes.find("unsigned") != std::string::npos; }
  // Empty unless it is an integer type.
  std::optional<int64_t> integer_bytes() const;
  bool has_labels() const { return base == "enum" || base == "set"; }
  bool is_text() const { return base.ends_with("char") || base.ends_with("text") || has_labels(); }
  bool is_binary() const { return base.ends_with("binary") || base.ends_with("blob"); }
  bool is_geometry() const;
};

// In the common terms, with the nearest type that loses nothing. docs/types.md has the table.
ColumnType source_type(const NativeType& native);

// The type of a CD column. Types that share one share a log_id, and spell their values alike.
std::string cd_declaration(const NativeType& native);

}  // namespace synchpoint::mariadb
