// All JSON is parsed here. The library copies, compares and prints a value by recursion, so one
// that is nested deeply enough would overflow the stack.
#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace synchpoint {

class NestedTooDeeply final : public nlohmann::json::exception {
 public:
  NestedTooDeeply() : nlohmann::json::exception(0, "its values are nested too deeply") {}
};

// Throws nlohmann::json::exception, as reading the result may.
template <typename Json = nlohmann::json>
Json parse_json(std::string_view text) {
  constexpr int kDeepest = 500;  // a query plan takes two levels for each of its own
  return Json::parse(text, [](int depth, auto /*event*/, Json& /*value*/) {
    if (depth > kDeepest) throw NestedTooDeeply();
    return true;
  });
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
