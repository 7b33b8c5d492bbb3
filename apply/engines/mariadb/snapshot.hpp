// How a snapshot of MariaDB or MySQL meets the binary log. It has seen just the transactions that
// begin before one place there. Its text is that place, as in binlog.000007:1234; then, unless a
// user gave it, the server's id and the last position that Capture had stored.
#pragma once

#include "common/db/connection.hpp"

namespace synchpoint::apply {

// The parts of SourceEngine that have these names; see there.
std::string take_binlog_snapshot(Connection& source, const std::vector<TableName>& tables);
bool binlog_snapshot_follows(const std::string& snapshot, const std::string& earlier);
std::string unseen_by_binlog_snapshot(const std::string& snapshot);
bool binlog_is_captured_to_the_end(Connection& source, const std::vector<TableName>& tables);

}  // namespace synchpoint::apply
