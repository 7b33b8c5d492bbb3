// All JSON is parsed and printed here, so that the library's parser and printer are compiled only
// once. `Json` is nlohmann::json or nlohmann::ordered_json.
#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace synchpoint {

// Throws nlohmann::json::exception, as reading the result may. It also does so if the text nests
// deeper than any that we write or ask for, since the library copies and compares by recursion.
template <typename Json = nlohmann::json>
Json parse_json(std::string_view text);

// The same, but gives a value that is_discarded() instead of throwing.
template <typename Json = nlohmann::json>
Json try_parse_json(std::string_view text) {
  try {
    return parse_json<Json>(text);
  } catch (const nlohmann::json::exception&) {
    return Json(Json::value_t::discarded);
  }
}

// For what is stored: throws nlohmann::json::exception if a string is not UTF-8.
template <typename Json>
std::string dump_json(const Json& json, int indent = -1);
// For what is shown: such a string gets U+FFFD instead.
std::string show_json(const nlohmann::ordered_json& json, int indent = -1);

}  // namespace synchpoint
