#include "common/base/json.hpp"

namespace synchpoint {
namespace {

class NestedTooDeeply final : public nlohmann::json::exception {
 public:
  NestedTooDeeply() : nlohmann::json::exception(0, "its values are nested too deeply") {}
};

constexpr int kDeepestJson = 500;  // a query plan takes two levels for each of its own

// The parser's own callback could count the depth, but makes long arrays take quadratic time.
void require_shallow_json(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      if (c == '\\') ++at;
    } else if (c == '[' || c == '{') {
      if (++depth > kDeepestJson) throw NestedTooDeeply();
    } else if (c == ']' || c == '}') {
      --depth;
    }
  }
}

}  // namespace

template <typename Json>
Json parse_json(std::string_view text) {
  require_shallow_json(text);
  return Json::parse(text);
}

template <typename Json>
std::string dump_json(const Json& json, int indent) {
  return json.dump(indent);
}

std::string show_json(const nlohmann::ordered_json& json, int indent) {
  return json.dump(indent, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

template nlohmann::json parse_json(std::string_view);
template nlohmann::ordered_json parse_json(std::string_view);
template std::string dump_json(const nlohmann::json&, int);
template std::string dump_json(const nlohmann::ordered_json&, int);

}  // namespace synchpoint
