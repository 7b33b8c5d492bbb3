// All JSON is parsed here. The library copies, compares and prints a value by recursion, so one
// that is nested deeply enough would overflow the stack.
#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace synchpoint {

// Throws nlohmann::json::exception if the text nests deeper than any that we write or ask for.
void require_shallow_json(std::string_view text);

// Throws nlohmann::json::exception, as reading the result may.
template <typename Json = nlohmann::json>
Json parse_json(std::string_view text) {
  require_shallow_json(text);
  return Json::parse(text);
}

// The same, but gives a value that is_discarded() instead of throwing.
template <typename Json = nlohmann::json>
Json try_parse_json(std::string_view text) {
  try {
    return parse_json<Json>(text);
  } catch (const nlohmann::json::exception&) {
    return Json(Json::value_t::discarded);
  }
}

}  // namespace synchpoint
