#include "apply/engines/mariadb/snapshot.hpp"

#include <future>
#include <memory>
#include "common/base/json.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/base/stop.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/mariadb/dialect.hpp"
#include "common/engines/mariadb/log_place.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {
namespace {

// Keeps writers off some tables of a MySQL server for as long as it lives, with no global lock.
//
// A session that held one table while it waited for another could close a circle with a transaction
// of the application's, and the server would roll that one back. So each table is locked by a
// session of its own. One that has to wait then gives way: all are released, and it goes first the
// next time.

class WriterPause {
 public:
  // `tables` have the likeliest to be written first. Throws TryLater if they are never all free at
  // once.
  WriterPause(Connection& source, const std::vector<TableName>& tables);

 private:
  struct Guard {
    std::unique_ptr<Connection> session;
    std::string session_id;
    std::string statement;
  };

  bool try_lock(Guard& guard, Duration patience);

  Connection& source_;
  std::vector<Guard> guards_;
};

constexpr size_t kMostSessions = 24;  // the last takes all the tables that are left
constexpr Duration kFirstWait =
    std::chrono::seconds(1);  // while nothing is held, and so nobody waits for us
constexpr Duration kLongestPause{200};
constexpr Duration kPatience = std::chrono::seconds(10);

WriterPause::WriterPause(Connection& source, const std::vector<TableName>& tables)
    : source_(source) {
  for (const TableName& table : tables) {
    const bool is_own = guards_.size() < kMostSessions;
    if (is_own) {
      Guard& guard = guards_.emplace_back(Guard{connect_source(source.address())});
      guard.session->execute("SET SESSION lock_wait_timeout = 1");
      guard.session_id = guard.session->query_value("SELECT CONNECTION_ID()").value_or("");
    }
    guards_.back().statement += (is_own ? "LOCK TABLES " : ", ") + quote(table) + " READ";
  }
  Backoff pauses(Duration(10), kLongestPause);
  for (const Deadline limit(kPatience); !limit.passed();) {
    const Duration pause = pauses.next();
    auto next = guards_.begin();
    while (next != guards_.end() && try_lock(*next, next == guards_.begin() ? kFirstWait : pause))
      ++next;
    if (next == guards_.end()) return;
    for (const Guard& guard : guards_) guard.session->execute("UNLOCK TABLES");
    std::rotate(guards_.begin(), next, next + 1);
    pause_for(2 * pause);
  }
  throw TryLater(
      "the tables that are to be read were never all free of writers for a moment. If that lasts, "
      "take fewer of them at a time");
}

bool WriterPause::try_lock(Guard& guard, Duration patience) {
  auto locking =
      std::async(std::launch::async, [&guard] { guard.session->execute(guard.statement); });
  if (locking.wait_for(patience) == std::future_status::timeout)
    source_.execute("KILL QUERY " + guard.session_id);
  try {
    locking.get();
    return true;
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Contention) throw;
    return false;
  }
}

using mariadb::LogPlace;

int64_t server_id(Connection& source) {
  return Fields(source.query("SELECT @@global.server_id")[0]).integer();
}

LogPlace place_of(const std::string& snapshot) {
  const std::string text = snapshot.substr(0, snapshot.find(' '));
  const size_t colon = text.rfind(':');
  const auto offset =
      colon == std::string::npos ? std::nullopt : parse_integer(text.substr(colon + 1));
  if (!offset || LogPlace{text.substr(0, colon)}.rank() == 0) {
    throw UsageError(
        "--as-of takes the dump's place in the binary log, such as binlog.000007:1234, and not "
        "'{}'",
        snapshot);
  }
  return {text.substr(0, colon), static_cast<uint64_t>(*offset)};
}

std::vector<TableName> busiest_first(Connection& source, std::vector<TableName> tables) {
  const Strings by_age =
      map_to(ControlTables(source.store())
                 .select("register", "source_table", {}, "ORDER BY cd_new_synchpoint DESC"),
             [](Row row) { return Fields(row).text(); });
  const auto rank = [&by_age](const TableName& table) {
    return std::pair(std::find(by_age.begin(), by_age.end(), table.table), table);
  };
  std::sort(tables.begin(), tables.end(), [&rank](auto& a, auto& b) { return rank(a) < rank(b); });
  tables.erase(std::unique(tables.begin(), tables.end()), tables.end());
  return tables;
}

// Returns the log's end afterwards.
LogPlace begin_anew(Connection& source) {
  source.execute("COMMIT");
  for (const std::string& statement : source.dialect().begin_statements(Access::Snapshot))
    source.execute(statement);
  return mariadb::end_of_log(source).value_or(LogPlace());
}

// A transaction is in the log before a snapshot can see it. For that while it owns its GTID, or is
// counted for having none.
bool is_committing(Connection& source) {
  const RowBatch anonymous =
      source.query("SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'");
  return anonymous.empty() || anonymous[0][1] != "0" ||
         source.query_flag("SELECT @@global.gtid_owned <> ''");
}

LogPlace place_between_commits(Connection& source) {
  for (const Deadline limit(kPatience); !limit.passed(); pause_for(Duration(1))) {
    const LogPlace end = mariadb::end_of_log(source).value_or(LogPlace());
    if (!is_committing(source) && begin_anew(source).rank() == end.rank()) return end;
  }
  throw TryLater(
      "the source never had a moment between two commits, in which to begin a snapshot. If that "
      "lasts, GRANT LOCK TABLES on its database to Apply's user");
}

// MySQL does not tell a snapshot's place. So the snapshot is begun anew, and the log's end asked
// for, while no one writes these tables; or, without the right to see to that, while no one
// commits.
LogPlace place_in_a_pause(Connection& source, const std::vector<TableName>& tables) {
  const std::vector<TableName> ordered = busiest_first(source, tables);
  try {
    const WriterPause pause(source, ordered);
    return begin_anew(source);
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;
    return place_between_commits(source);
  }
}

class LogGlance {
 public:
  LogGlance(Connection& source, const std::vector<TableName>& tables)
      : source_(source),
        tables_(tables),
        database_(source.query_value("SELECT DATABASE()").value_or("")),
        cascades_(
            join(ControlTables(source.store())
                     .select("register", "fingerprint", {}, "WHERE fingerprint LIKE '%table%'"),
                 "", [](Row row) { return Fields(row).text(); })) {}

  bool finds_nothing_after(const LogPlace& start) {
    bool has_start = false;
    for (const std::string& file : source_.query_column("SHOW BINARY LOGS")) {
      has_start = has_start || file == start.file;
      if (has_start && !finds_nothing_in(file, file == start.file ? start.offset : 4)) return false;
    }
    return has_start;
  }

 private:
  bool finds_nothing_in(const std::string& file, uint64_t offset) {
    constexpr size_t kPage = 10000;
    for (; pages_left_ > 0; --pages_left_) {
      const RowBatch events =
          source_.query(fmt::format("SHOW BINLOG EVENTS IN {} FROM {} LIMIT {}",
                                    source_.dialect().literal(file), offset, kPage));
      for (const Row event : events) {
        if (may_matter(event[2].value_or(""), std::string(event[5].value_or("")))) return false;
      }
      if (events.size() < kPage) return true;
      offset = Fields(events[kPage - 1].from(1)).integer();
    }
    return false;
  }

  bool may_matter(std::string_view type, const std::string& info) const {
    if (type == "Table_map") {
      const std::string name = info.substr(info.rfind('.') + 1, info.size() - info.rfind('.') - 2);
      return cascades_.find(enquote(name, '"')) != std::string::npos ||
             any_of(tables_, [&](const TableName& table) {
               return info.ends_with(fmt::format("({}.{})", database_, table.table));
             });
    }
    const bool is_statement = type.starts_with("Query") || type.starts_with("Execute_load");
    return type == "Incident" || (is_statement && (info.find(database_) != std::string::npos ||
                                                   info.starts_with("XA COMMIT")));
  }

  Connection& source_;
  const std::vector<TableName>& tables_;
  std::string database_;
  std::string cascades_;
  int pages_left_ = 50;
};

}  // namespace

std::string take_binlog_snapshot(Connection& source, const std::vector<TableName>& tables) {
  const LogPlace place = mariadb::is_mariadb(source) ? mariadb::snapshot_place(source)
                                                     : place_in_a_pause(source, tables);
  if (place.file.empty())
    throw Failure("{} keeps no binary log. 'synchpoint-capture check' tells what to set.",
                  source.address().label());
  return fmt::format(
      "{}:{} {} {}", place.file, place.offset, server_id(source),
      Fields(ControlTables(source.store()).select("restart", "max_commitseq", {})[0]).integer());
}

bool binlog_snapshot_follows(const std::string& snapshot, const std::string& earlier) {
  return place_of(snapshot).rank() >= place_of(earlier).rank();
}

// What Capture had stored was seen, in whichever log. What it stores from another server is later.
std::string unseen_by_binlog_snapshot(const std::string& snapshot) {
  std::string is_later = fmt::format("uow.ibmsnap_uowid >= {}", place_of(snapshot).rank());
  const Strings parts = split(snapshot, ' ');
  if (parts.size() < 3) return is_later;
  return fmt::format("(uow.ibmsnap_commitseq > {} AND ({} OR uow.log_position NOT LIKE '%{}'))",
                     parse_integer(parts[2]).value_or(0), is_later,
                     mariadb::server_suffix(parse_integer(parts[1]).value_or(0)));
}

bool binlog_is_captured_to_the_end(Connection& source, const std::vector<TableName>& tables) {
  try {
    const auto bookmark = try_parse_json(
        Fields(ControlTables(source.store()).select("restart", "log_position", {})[0]).text());
    if (!bookmark.is_object() || bookmark.value("server_id", int64_t{0}) != server_id(source))
      return false;
    return LogGlance(source, tables)
        .finds_nothing_after({bookmark.value("file", ""), bookmark.value("offset", uint64_t{0})});
  } catch (const DatabaseError& error) {
    if (error.fault() == Fault::ConnectionLost) throw;
    log::debug("cannot look at the log: {}", error.what());
    return false;
  }
}

}  // namespace synchpoint::apply
