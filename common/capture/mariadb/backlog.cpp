#include "common/capture/mariadb/backlog.hpp"

#include <set>

#include "common/capture/log_position.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"
#include "common/log.hpp"
#include "common/ranges.hpp"
#include "common/sql_words.hpp"

namespace synchpoint::capture {
namespace {

using binlog::Event;
using binlog::EventType;

// Empty if the server no longer has that file.
std::optional<int64_t> bytes_after(Connection& source, const mariadb::LogPlace& place) {
  std::optional<int64_t> bytes;
  for (const Row row : source.query("SHOW BINARY LOGS")) {
    if (row[0] == place.file) bytes = -static_cast<int64_t>(place.offset);
    if (bytes) *bytes += Fields(row.from(1)).integer();
  }
  return bytes ? std::optional(std::max<int64_t>(*bytes, 0)) : std::nullopt;
}

// Tells the events that Capture would have to act on from the rest.
class Sieve {
 public:
  explicit Sieve(Server& server) : server_(server) {
    for (const Row row : ControlTables(server.connection())
                             .select("register", "source_owner, source_table", {{"state", 'A'}}))
      captured_.insert(server.own_name(Fields(row).table_name()));
  }

  bool matters(const Event& event) {
    if (event.type == EventType::TableMap) {
      const TableName table = mapped_table(event);
      is_of_signals_ = table == server_.connection().dialect().control_table("signal");
      return captured_.contains(table);
    }
    if (event.is_query()) return names_captured_table(binlog::Query(event));
    return is_of_signals_ && contains(kInserts, event.type);
  }

 private:
  static constexpr std::array kInserts{EventType::WriteRowsV1, EventType::WriteRows,
                                       EventType::CompressedWriteRowsV1,
                                       EventType::CompressedWriteRows};

  TableName mapped_table(const Event& event) const {
    ByteReader body(event.body);
    body.bytes(6 + 2 + 1);  // its id, its flags and the length of the first name
    const std::string database(body.c_string());
    body.byte();
    return server_.own_name({database, std::string(body.c_string())});
  }

  bool names_captured_table(const binlog::Query& query) const {
    if (query.database != server_.database() && !mentions(query.text, server_.database()))
      return false;
    return any_of(tokenize(query.text), [this](const Token& token) {
      return token.is_name() && any_of(captured_, [&token](const TableName& name) {
               return to_lower(name.table) == to_lower(token.text);
             });
    });
  }

  Server& server_;
  std::set<TableName> captured_;
  bool is_of_signals_ = false;
};

bool begins_transaction(const Event& event) {
  return event.type == EventType::MariadbGtid || event.type == EventType::MysqlGtid ||
         event.type == EventType::AnonymousGtid || event.type == EventType::TaggedGtid;
}

void search(Server& server, const Bookmark& after, LogBacklog& backlog) {
  const uint64_t end = server.end_of_log().rank();
  Sieve sieve(server);
  const auto stream = open_stream(server, after);
  uint32_t committed = 0;
  for (const Deadline limit(kLookLimit); !backlog.first_change && stream->place().rank() < end;) {
    if (limit.passed()) return;
    const auto event = stream->next(limit.left());
    if (event && begins_transaction(*event)) committed = event->seconds;
    // The log has whole seconds, and a lag is better a little short than false.
    if (event && sieve.matters(*event))
      backlog.first_change = Timestamp(std::chrono::seconds(committed + 1));
  }
  backlog.was_searched = true;
}

}  // namespace

LogBacklog binlog_backlog(Server& server, const Bookmark& after) {
  LogBacklog backlog;
  try {
    if (after.server_id == server.id()) {
      backlog.bytes = bytes_after(server.connection(), after.place);
      if (!backlog.bytes) throw LogLost(fmt::format("the server has purged {}", after.place.file));
    }
    backlog.was_searched = backlog.bytes == 0;
    if (!backlog.was_searched) search(server, after, backlog);
  } catch (const LogLost& lost) {
    backlog.lost = lost.what();
  } catch (const Error& error) {
    log::debug("cannot look at the log: {}", error.what());
  }
  return backlog;
}

}  // namespace synchpoint::capture
