#include "apply/replica/image.hpp"

#include "apply/replica/replica_table.hpp"
#include "apply/write/row_json.hpp"

namespace synchpoint::apply {
namespace {

constexpr std::string_view kNull = "%";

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
  Strings names;
  for (size_t column = 0; column < width; ++column)
    names.push_back(image.table().master().column(column).name);
  return row_to_json(names, image.values());
}

std::optional<std::string> to_json(const Image& image) {
  return image.exists() ? std::optional(to_json(image, image.table().width())) : std::nullopt;
}

std::string storable(std::string_view text) {
  return replace_all(as_utf8(text), std::string_view("\0", 1), "\uFFFD");
}

}  // namespace synchpoint::apply
