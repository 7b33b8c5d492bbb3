// The values that the JSON of both programs' status has in common.
#pragma once

#include "common/base/json.hpp"
#include "common/status/presence.hpp"

namespace synchpoint {

using Json = nlohmann::ordered_json;

// In ISO 8601, and in UTC.
inline Json json_of(Timestamp time) { return replace_all(to_string(time), " ", "T") + "Z"; }
inline Json json_of(Position position) { return position.value; }
inline Json json_of(const LastError& error) {
  return {{"time", json_of(error.time)}, {"message", error.message}};
}

template <typename Value>
Json json_of(const std::optional<Value>& value) {
  if (!value) return nullptr;
  if constexpr (std::is_constructible_v<Json, Value>) {
    return *value;
  } else {
    return json_of(*value);
  }
}

inline Json json_of(const Presence& presence) {
  return {{"state", presence.name()},
          {"place", json_of(presence.place)},
          {"reported", json_of(presence.reported)}};
}

inline std::string to_text(const Json& json) { return show_json(json, 2) + "\n"; }

}  // namespace synchpoint
