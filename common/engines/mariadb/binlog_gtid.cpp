#include "common/engines/mariadb/binlog_gtid.hpp"

#include "common/base/text.hpp"

namespace synchpoint::capture::binlog {
namespace {

constexpr size_t kUuidBytes = 16;

std::string spell_uuid(std::string_view bytes) {
  std::string text;
  append_hex(bytes, text);
  for (const size_t at : {8, 13, 18, 23}) text.insert(at, 1, '-');
  return text;
}

uint64_t number_of(const std::string& digits) { return std::strtoull(digits.c_str(), nullptr, 10); }

}  // namespace

void append_little_endian(uint64_t value, size_t bytes, std::string& out) {
  for (; bytes > 0; --bytes, value >>= 8) out += static_cast<char>(value);
}

GtidState::GtidState(const std::optional<std::string>& text, bool is_mariadb)
    : known_(text.has_value()) {
  for (const std::string& item : split(text.value_or(""), ',')) {
    const Strings parts = split(item, '-');
    if (is_mariadb && parts.size() == 3) {
      domains_[number_of(parts[0])] = {number_of(parts[1]), number_of(parts[2])};
    } else if (is_mariadb || !parse_mysql(item)) {
      known_ = false;
    }
  }
}

bool GtidState::parse_mysql(const std::string& item) {
  const Strings parts = split(trim(item), ':');
  std::string uuid;
  if (!parts.empty()) append_unhexed(replace_all(parts.front(), "-", ""), uuid);
  if (uuid.size() != kUuidBytes) return false;
  for (size_t at = 1; at < parts.size(); ++at) {
    const Strings ends = split(parts[at], '-');
    if (ends.empty() || !parse_integer(ends.front())) return false;
    add_range(servers_[uuid], number_of(ends.front()), number_of(ends.back()));
  }
  return true;
}

void GtidState::add_range(Ranges& ranges, uint64_t first, uint64_t last) {
  auto range = ranges.upper_bound(first);
  if (range != ranges.begin() && std::prev(range)->second + 1 >= first) {
    --range;
  } else {
    range = ranges.emplace(first, last).first;
  }
  range->second = std::max(range->second, last);
  for (auto next = std::next(range); next != ranges.end() && next->first <= range->second + 1;
       next = ranges.erase(next)) {
    range->second = std::max(range->second, next->second);
  }
}

void GtidState::add(const Event& event) {
  ByteReader bytes(event.body);
  if (event.type == EventType::MariadbGtid) {
    const uint64_t number = bytes.little_endian(8);
    domains_[bytes.little_endian(4)] = {event.server_id, number};
  } else if (event.type == EventType::MysqlGtid) {
    bytes.byte();
    Ranges& ranges = servers_[std::string(bytes.bytes(kUuidBytes))];
    const uint64_t number = bytes.little_endian(8);
    add_range(ranges, number, number);
  } else {
    known_ = false;
  }
}

std::optional<std::string> GtidState::text() const {
  if (!known_) return std::nullopt;
  Strings items;
  for (const auto& [domain, last] : domains_)
    items.push_back(fmt::format("{}-{}-{}", domain, last.first, last.second));
  for (const auto& [uuid, ranges] : servers_) {
    items.push_back(spell_uuid(uuid));
    for (const auto& [first, last] : ranges) items.back() += fmt::format(":{}-{}", first, last);
  }
  return join(items, ",");
}

std::string GtidState::encoded() const {
  std::string bytes;
  append_little_endian(servers_.size(), 8, bytes);
  for (const auto& [uuid, ranges] : servers_) {
    bytes += uuid;
    append_little_endian(ranges.size(), 8, bytes);
    for (const auto& [first, last] : ranges) {
      append_little_endian(first, 8, bytes);
      append_little_endian(last + 1, 8, bytes);
    }
  }
  return bytes;
}

}  // namespace synchpoint::capture::binlog
