#include "common/control/cascade.hpp"

#include "common/base/error.hpp"
#include "common/base/json.hpp"

namespace synchpoint {

std::string values_to_json(const NamedValues& values) {
  nlohmann::json json = nlohmann::json::object();
  for (const auto& [name, value] : values) json[name] = value ? nlohmann::json(*value) : nullptr;
  return dump_json(json);
}

NamedValues values_from_json(std::string_view json) {
  try {
    const nlohmann::json parsed = parse_json(std::string(json));
    NamedValues values;
    for (const auto& [name, value] : parsed.items())
      values[name] = value.is_null() ? std::nullopt : std::optional(value.get<std::string>());
    return values;
  } catch (const nlohmann::json::exception&) {
    throw Failure("ibmsnap_cascades holds '{}' where a row's values belong", json);
  }
}

}  // namespace synchpoint
