#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace synchpoint {

// Every session runs in UTC, so control tables take and give times without a zone.
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

Timestamp current_time();
// "2031-05-06 07:08:09.000000"
std::string to_string(Timestamp time);
Timestamp parse_timestamp(std::string_view text);
// A day, perhaps with a time and an offset from UTC, as ISO 8601 or SQL writes it.
std::optional<Timestamp> parse_typed_time(std::string_view typed);

// No earlier than 1970, which every engine can hold.
Timestamp time_ago(std::chrono::minutes span);

}  // namespace synchpoint
