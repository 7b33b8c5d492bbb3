#pragma once

#include <string>
#include <string_view>

#include "common/base/text.hpp"

namespace synchpoint {

// The text of a file under sql/, such as "postgresql/columns.sql", without its comments.
const std::string& embedded_sql(std::string_view path);
// Null if there is no such file.
const std::string* find_embedded_sql(std::string_view path);

// The statements of an embedded script, each of which ends a line with its semicolon. A trigger
// ends with the line "END;".
Strings split_script(std::string_view script);

}  // namespace synchpoint
