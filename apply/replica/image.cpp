#include "apply/replica/image.hpp"

#include <nlohmann/json.hpp>

#include "apply/replica/replica_table.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kNull = "%";

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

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

Digest digest_of(std::string_view bytes) {
  return std::max<Digest>(static_cast<Digest>(hash_bytes(bytes) >> 1), 1);
}

std::string encode_key(const Image& image) {
  std::string text;
  for (size_t column = 0; column < image.table().key_width(); ++column) {
    const Field value = image.values()[column];
    if (column > 0) text += ',';
    if (!value) text += kNull;
    for (const char& byte : value.value_or("")) {
      if (byte >= ' ' && byte <= '~' && byte != ',' && byte != '%') {
        text += byte;
      } else {
        append_hex({&byte, 1}, text += '%');
      }
    }
  }
  return text;
}

RowBatch decode_key(std::string_view text, size_t width) {
  RowBatch values(width);
  for (size_t column = 0, begin = 0; column < width; ++column) {
    const std::string_view part =
        begin <= text.size() ? text.substr(begin, text.find(',', begin) - begin) : kNull;
    begin += part.size() + 1;
    for (size_t at = 0; at < part.size() && part != kNull; ++at) {
      if (part[at] != '%') {
        values.buffer() += part[at];
        continue;
      }
      append_unhexed(part.substr(at + 1, 2), values.buffer());
      at += 2;
    }
    values.end_field(part == kNull);
  }
  return values;
}

std::string to_json(const Image& image, size_t width) {
  Json row = Json::object();
  for (size_t column = 0; column < width; ++column)
    row[image.table().master().column(column).name] = json_of(image.values()[column]);
  return dump(row);
}

std::optional<std::string> to_json(const Image& image) {
  return image.exists() ? std::optional(to_json(image, image.table().width())) : std::nullopt;
}

std::string storable(std::string_view text) {
  return replace_all(Json::parse(dump(text)).get<std::string>(), std::string_view("\0", 1),
                     "\uFFFD");
}

}  // namespace synchpoint::apply
