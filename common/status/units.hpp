// Times and sizes, as status reports spell them. What is not known is a dash.
#pragma once

#include <optional>
#include <string>

#include "common/base/timestamp.hpp"

namespace synchpoint {

// To the millisecond, and never below 0: the time may be from another host's clock.
double seconds_since(Timestamp time);

// "0.4 s", "5 min 3 s", "2 d 4 h"
std::string spell_seconds(std::optional<double> seconds);
// "12 s ago"
std::string spell_age(std::optional<Timestamp> time);
// "1.2 MB"
std::string spell_bytes(std::optional<int64_t> bytes);
std::string spell_count(std::optional<int64_t> count);
// "2031-05-06 07:08:09 UTC"
std::string spell_time(Timestamp time);
// A stored message, with a full stop at its end, so that another sentence can follow.
std::string as_sentence(std::string text);

}  // namespace synchpoint
