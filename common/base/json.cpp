#include "common/base/json.hpp"

namespace synchpoint {
namespace {

class NestedTooDeeply final : public nlohmann::json::exception {
 public:
  NestedTooDeeply() : nlohmann::json::exception(0, "its values are nested too deeply") {}
};

}  // namespace

template <typename Json>
Json parse_json(std::string_view text) {
  constexpr int kDeepest = 500;  // a query plan takes two levels for each of its own
  return Json::parse(text, [](int depth, auto /*event*/, Json& /*value*/) {
    if (depth > kDeepest) throw NestedTooDeeply();
    return true;
  });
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
