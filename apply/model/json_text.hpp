// JSON as the binary types of PostgreSQL and MySQL keep it: without its blanks, its escapes, the
// order of its keys, or a second value for one key.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace synchpoint::apply {

enum class JsonNumbers {
  Exact,     // as jsonb prints them
  Shortest,  // without the zeros that mean nothing
  Doubles,   // likewise, but only those that MySQL can hold
};

bool is_json(std::string_view text);

// The text that jsonb would print. Empty if it is no JSON, or if that would lose a value.
std::optional<std::string> as_jsonb(std::string_view text, JsonNumbers numbers);

}  // namespace synchpoint::apply
