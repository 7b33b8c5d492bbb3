// Whatever a binary log holds, its decoders either throw Failure or give values that lie within
// their own memory. An input's first byte chooses the decoder.

#include <cstdlib>
#include <vector>

#include "capture/engines/mariadb/binlog_json.hpp"
#include "capture/engines/mariadb/binlog_rows.hpp"
#include "capture/engines/mariadb/statement.hpp"
#include "common/engines/mariadb/binlog_compression.hpp"
#include "common/engines/mariadb/binlog_gtid.hpp"

namespace synchpoint::capture::binlog {
namespace {

// With bounds of its own, which the sanitizer then watches.
class OwnedEvent {
 public:
  OwnedEvent(EventType type, std::string_view body) : bytes_(kHeaderBytes + body.size()) {
    bytes_[4] = static_cast<char>(type);
    std::copy(body.begin(), body.end(), bytes_.begin() + kHeaderBytes);
  }

  Event event() const { return Event({bytes_.data(), bytes_.size()}); }

 private:
  std::vector<char> bytes_;
};

// A table's types, their metadata and the optional metadata, each after its length; then an event's
// type and its rows.
void decode_rows(ByteReader input, bool is_mariadb) {
  const auto counted = [&input] { return std::string(input.bytes(input.integer<uint8_t>() % 64)); };
  const std::string types = counted();
  const std::string metadata = counted();
  const auto with_length = [](const std::string& part) {
    return static_cast<char>(part.size()) + part;
  };
  const std::string nullable((types.size() + 7) / 8, '\0');
  const std::string header(12, '\0');  // the table's number, flags and empty names
  const OwnedEvent described(EventType::TableMap, header + with_length(types) +
                                                      with_length(metadata) + nullable + counted());
  const TableMap map(described.event().body, is_mariadb);

  const auto type = static_cast<EventType>(input.byte());
  const OwnedEvent changes(type, std::string(8, '\0').append(input.rest()));
  if (!changes.event().has_rows()) return;
  std::string copy;
  for (Rows rows(changes.event(), map); rows.next();) {
    for (const auto image : {rows.before(), rows.after()}) {
      if (!image.empty() && image.size() != map.columns.size()) std::abort();
      for (const LogValue& value : image) copy = value.field.value_or("");
    }
  }
}

void decode(std::string_view input) {
  ByteReader bytes(input);
  const auto choice = bytes.integer<uint8_t>();
  const bool variant = choice >= 128;
  std::string text;
  switch (choice % 8) {
    case 0: return append_json(bytes.rest(), text);
    case 1: return void(TableMap(bytes.rest(), variant));
    case 2:
      return void(
          Query(OwnedEvent(variant ? EventType::CompressedQuery : EventType::Query, bytes.rest())
                    .event()));
    case 3:
      return void(parse_statement(bytes.rest(), {variant, variant, true}, "db",
                                  [](TableName name) { return name; }));
    case 4:
      for (Payload payload(bytes.rest()); payload.next();) {
      }
      return;
    case 5: return void(GtidState(std::string(bytes.rest()), variant).text());
    default: return decode_rows(bytes, variant);
  }
}

}  // namespace
}  // namespace synchpoint::capture::binlog

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    synchpoint::capture::binlog::decode({reinterpret_cast<const char*>(data), size});
  } catch (const synchpoint::Failure&) {
    return 0;  // a refusal is a right answer
  }
  return 0;
}
