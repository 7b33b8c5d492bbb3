#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "common/base/text.hpp"

namespace synchpoint {

// Both parts exactly as the catalogue has them. An empty schema is the connection's own database.
struct TableName {
  std::string schema;
  std::string table;

  auto operator<=>(const TableName&) const = default;
};

// A name as a user would type it: in quotes only where it needs them.
std::string spell(std::string_view identifier);
std::string to_string(const TableName& name);

// One identifier as it was typed.
struct TypedName {
  std::string text;
  bool quoted = false;

  // What SQL makes of it: unquoted letters are lower case.
  std::string folded() const { return quoted ? text : to_lower(text); }
};

// Splits `sales."Order Lines"` at '.', or `a,"b c"` at ','. Throws UsageError.
std::vector<TypedName> parse_names(std::string_view text, char separator);

// The candidate that SQL would take `name` for or else, since shells eat quotes, the one spelt
// exactly so. Null if there is neither.
const std::string* resolve_name(const TypedName& name, const Strings& candidates);

// The start of `name`, in characters that need no quotes in SQL or in a shell.
std::string plain_name(std::string_view name, size_t max_bytes);

// `base`, clipped to `max_bytes` and numbered until `taken` does not hold it.
std::string unused_name(std::string_view base, size_t max_bytes, const Strings& taken);

}  // namespace synchpoint
