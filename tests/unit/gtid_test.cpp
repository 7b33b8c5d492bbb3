#include "common/engines/mariadb/binlog_gtid.hpp"

#include <gtest/gtest.h>

namespace synchpoint::capture::binlog {
namespace {

void add(GtidState& state, EventType type, const std::string& body) {
  std::string bytes(kHeaderBytes, '\0');
  bytes[4] = static_cast<char>(type);
  bytes[5] = 9;  // the server's id
  bytes += body;
  state.add(Event(bytes));
}

std::string number(uint64_t value, size_t length) {
  std::string bytes;
  append_little_endian(value, length, bytes);
  return bytes;
}

TEST(GtidState, MariadbKeepsTheLastOfEachDomain) {
  GtidState state("0-1-5,7-1-2", true);
  add(state, EventType::MariadbGtid, number(6, 8) + number(0, 4));
  EXPECT_EQ(state.text(), "0-9-6,7-1-2");
}

TEST(GtidState, MysqlJoinsRangesThatMeet) {
  const std::string uuid = "11111111-1111-1111-1111-111111111111";
  GtidState state(uuid + ":1-3:5:9", false);
  for (const int next : {4, 2, 7})
    add(state, EventType::MysqlGtid, std::string(17, '\x11') + number(next, 8));
  EXPECT_EQ(state.text(), uuid + ":1-5:7-7:9-9");
}

TEST(GtidState, IsUnknownOnceATransactionHasNoUsableId) {
  EXPECT_EQ(GtidState("11111111-1111-1111-1111-111111111111:tag:1", false).text(), std::nullopt);
  GtidState state("", false);
  add(state, EventType::AnonymousGtid, "");
  EXPECT_EQ(state.text(), std::nullopt);
}

}  // namespace
}  // namespace synchpoint::capture::binlog
