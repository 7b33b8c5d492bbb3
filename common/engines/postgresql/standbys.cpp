#include "common/engines/postgresql/standbys.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/engines/postgresql/slot.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kPatience = std::chrono::seconds(10);
constexpr Duration kPause{2};

struct Successor {
  std::string slot;
  bool is_connected = false;
  LogPosition has;
  LogPosition primary_has;
};

std::vector<Successor> read_successors(Connection& server) {
  return map_to(server.query_often(embedded_sql("postgresql/standbys.sql")), [](Row row) {
    Fields fields(row);
    return Successor{fields.text(), fields.flag(), parse_lsn(fields.text()),
                     parse_lsn(fields.text())};
  });
}

LogPosition log_end(Connection& server, std::string_view on_primary) {
  return query_lsn(server, fmt::format("SELECT CASE WHEN pg_is_in_recovery() THEN "
                                       "pg_last_wal_replay_lsn() ELSE {}() END",
                                       on_primary));
}

// A commit becomes visible a moment before the replay position passes it. So if more has been
// received, this waits for the record in hand, unless the replay is paused or delayed.
LogPosition replayed_end(Connection& standby) {
  const RowBatch first = standby.query(
      "SELECT pg_last_wal_replay_lsn(), pg_last_wal_receive_lsn() <= "
      "pg_last_wal_replay_lsn()");
  Fields fields(first[0]);
  const LogPosition replayed = parse_lsn(fields.text());
  if (fields.flag()) return replayed;
  for (const Deadline limit(std::chrono::seconds(1)); !limit.passed(); pause_for(kPause)) {
    if (const LogPosition now = flushed_end(standby); now > replayed) return now;
  }
  return replayed;
}

// Why that standby could not go on from the slot, if it could not.
std::optional<std::string> obstacle_at(const OtherHost& other, const std::string& slot,
                                       const std::vector<Successor>& successors) {
  Connection& standby = *other.connection;
  if (!is_in_recovery(standby)) return "is a primary too";
  for (const auto& [name, wanted] : {std::pair{"wal_level", "logical"},
                                     {"sync_replication_slots", "on"},
                                     {"hot_standby_feedback", "on"}}) {
    if (standby.query_value("SELECT current_setting(?, true)", {name}) != wanted)
      return fmt::format("needs {} = {}", name, wanted);
  }
  const std::string own_slot = standby.query_value("SHOW primary_slot_name").value_or("");
  if (find_by(successors, &Successor::slot, own_slot) == nullptr)
    return "needs a primary_slot_name that is in the primary's synchronized_standby_slots";
  const RowBatch copy = standby.query(
      "SELECT synced, temporary, invalidation_reason IS NOT NULL FROM pg_replication_slots WHERE "
      "slot_name = ?",
      {slot});
  if (copy.empty()) return "has no copy of the slot yet. Its primary_conninfo must name a dbname";
  Fields fields(copy[0]);
  if (!fields.flag())
    return fmt::format(
        "has an old slot of its own. Run there: SELECT pg_drop_replication_slot('{}');", slot);
  if (fields.flag()) return "has a copy of the slot that is ready only once Capture has read on";
  return fields.flag() ? std::optional("has a copy of the slot that was invalidated")
                       : std::nullopt;
}

}  // namespace

bool is_in_recovery(Connection& server) {
  return server.query_value("SHOW in_hot_standby") == "on";
}

LogPosition flushed_end(Connection& server) { return log_end(server, "pg_current_wal_flush_lsn"); }

LogPosition inserted_end(Connection& server) {
  return log_end(server, "pg_current_wal_insert_lsn");
}

// The log's tail is flushed only if a commit follows it. Taking a transaction id makes one.
LogPosition visible_end(Connection& server) {
  if (is_in_recovery(server)) return replayed_end(server);
  return query_lsn(server,
                   "SELECT tail, CASE WHEN tail > pg_current_wal_flush_lsn() THEN "
                   "pg_current_xact_id() END FROM pg_current_wal_insert_lsn() AS tail");
}

void await_standbys(Connection& server) {
  std::vector<Successor> successors = read_successors(server);
  if (successors.empty()) return;
  const LogPosition needed = successors.front().primary_has;
  for (const Deadline limit(kPatience);; successors = read_successors(server)) {
    const Successor* behind = find_by(
        successors, [needed](auto& each) { return each.has < needed; }, true);
    if (behind == nullptr) return;
    if (limit.passed()) {
      throw TryLater(
          "no change is passed on until the standby of the slot {} has it. If that is gone, take "
          "it out of synchronized_standby_slots at {}.",
          behind->slot, server.address().label());
    }
    pause_for(kPause);
  }
}

void secure_commits(Connection& server) {
  const LogPosition end = visible_end(server);
  for (const Deadline limit(kPatience); flushed_end(server) < end; pause_for(kPause)) {
    if (limit.passed()) throw TryLater("{} does not flush its log", server.address().label());
  }
  await_standbys(server);
}

FailoverOutlook slot_outlook(Connection& source, const std::vector<OtherHost>& others) {
  if (is_in_recovery(source))
    return {false, "the slot is on this standby, and survives only its own promotion"};
  const std::string slot = slot_name(source);
  const auto is_failover_slot = fails_over(source, slot);
  if (!is_failover_slot) return {false, "a slot fails over only from PostgreSQL 17 on"};
  if (!*is_failover_slot)
    return {false,
            "the slot becomes a failover slot when Capture next runs with a postgresql:// address"};
  const std::vector<Successor> successors = read_successors(source);
  if (successors.empty()) return {false, "synchronized_standby_slots names no standby"};
  if (const Successor* absent = find_by(successors, &Successor::is_connected, false))
    return {false, fmt::format("no standby is reading the slot {}", absent->slot)};
  if (others.empty())
    return {std::nullopt, "only a standby knows its copy of the slot, so list it in the address"};
  Strings ready;
  for (const OtherHost& other : others) {
    if (!other.connection) continue;
    if (const auto obstacle = obstacle_at(other, slot, successors))
      return {false, other.name + " " + *obstacle};
    ready.push_back(other.name);
  }
  if (ready.empty()) return {false, "no other host of the address answers"};
  return {true, join(ready, " or ") + " can take over"};
}

}  // namespace synchpoint::capture
