#include "apply/write/row_json.hpp"

#include <fmt/core.h>

#include "common/base/json.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(Field value) {
  if (!value) return nullptr;
  const auto tagged = TaggedValue::of(*value);
  if (!tagged) return *value;
  switch (tagged->storage) {
    case TaggedValue::Class::Integer: return tagged->payload;
    case TaggedValue::Class::Real: return fmt::format("{}", tagged->real());
    case TaggedValue::Class::Text: return tagged->bytes();
    case TaggedValue::Class::Blob: break;
  }
  return "\\x" + to_lower(tagged->payload);
}

}  // namespace

std::string row_to_json(const Strings& names, Row row) {
  Json object = Json::object();
  for (size_t column = 0; column < names.size(); ++column)
    object[names[column]] = json_of(row[column]);
  return show_json(object);
}

}  // namespace synchpoint::apply
