#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace synchpoint {

// Every session runs in UTC, so control tables take and give times without a zone.
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

Timestamp current_time();
// "2031-05-06 07:08:09.000000"
std::string to_string(Timestamp time);
Timestamp parse_timestamp(std::string_view text);

// No earlier than 1970, which every engine can hold.
Timestamp time_ago(std::chrono::minutes span);

}  // namespace synchpoint
