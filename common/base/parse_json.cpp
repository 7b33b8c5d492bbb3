#include "common/base/parse_json.hpp"

namespace synchpoint {
namespace {

constexpr int kDeepestJson = 500;  // a query plan takes two levels for each of its own

class NestedTooDeeply final : public nlohmann::json::exception {
 public:
  NestedTooDeeply() : nlohmann::json::exception(0, "its values are nested too deeply") {}
};

}  // namespace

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

}  // namespace synchpoint
