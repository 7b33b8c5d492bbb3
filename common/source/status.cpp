#include "common/source/status.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/base/text.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/layout.hpp"
#include "common/control/place.hpp"
#include "common/db/transaction.hpp"
#include "common/source/log_position.hpp"
#include "common/source/restart.hpp"
#include "common/status/units.hpp"

namespace synchpoint::capture {
namespace {

// A Capture that has read all leaves less than this, of its own writing.
constexpr int64_t kLittleLog = int64_t{64} << 10;
constexpr std::chrono::seconds kLittleTime{2};

std::vector<ReaderStatus> read_readers(Connection& source) {
  const RowBatch rows = ControlTables(source).query(
      "SELECT s.target_server, s.target_label, s.apply_qual, s.set_name, s.synchpoint, "
      "s.report_time, s.expire_time IS NOT NULL, s.fail_time, m.newest, m.kept FROM {prune_set} s "
      "JOIN (SELECT target_server, set_name, max(CASE WHEN g.recent_positions IS NULL THEN "
      "t.cd_new_synchpoint "
      "ELSE g.synchpoint END) AS newest, min(CASE WHEN "
      "t.cd_new_synchpoint > kept_synchpoint THEN kept_synchpoint END) AS kept, "
      "min(t.source_structure) AS structure FROM {pruncntl} p JOIN {register} t ON t.source_owner "
      "= p.source_owner AND t.source_table = p.source_table JOIN {register} g ON g.registration_id "
      "= 0 GROUP BY target_server, set_name) m "
      "ON m.target_server = s.target_server AND m.set_name = s.set_name WHERE m.structure = 1 "
      "ORDER BY s.target_label, s.set_name");
  return map_to(rows, [&source](Row row) {
    Fields fields(row);
    ReaderStatus reader{fields.text(),
                        fields.text(),
                        fields.text(),
                        fields.text(),
                        fields.optional(&Fields::position),
                        fields.time(),
                        fields.flag(),
                        fields.optional(&Fields::time),
                        fields.optional(&Fields::position),
                        fields.optional(&Fields::position)};
    reader.lag = lag_after(source, reader, reader.synchpoint);
    // A parked history keeps rows from before its set's position.
    if (!reader.holds_after && !reader.expired && reader.newest_change > reader.synchpoint)
      reader.holds_after = reader.synchpoint;
    return reader;
  });
}

std::optional<double> lag_of(const SourceStatus& status, std::optional<Timestamp> read_time) {
  const LogBacklog& backlog = status.backlog;
  if (backlog.was_searched) return backlog.first_change ? seconds_since(*backlog.first_change) : 0;
  if (!read_time || backlog.rows) return std::nullopt;
  const bool was_behind = status.capture.reported > *read_time + kLittleTime;
  const bool looks_current = backlog.bytes ? *backlog.bytes < kLittleLog
                                           : status.capture.state == Presence::State::Running;
  return looks_current && !was_behind ? 0 : seconds_since(*read_time);
}

std::string command(const SourceStatus& status, std::string_view verb) {
  return fmt::format("synchpoint-capture {} {}", verb, status.capture_flags);
}

void find_uncaptured_tables(Connection& source, SourceStatus& status) {
  for (const std::string& query : split_script(embedded_sql("capture_problems.sql"))) {
    for (const Row row : ControlTables(source).query(query)) {
      Fields fields(row);
      const bool has_stopped = fields.text() == "stopped";
      const std::string table = to_string(fields.table_name());
      const std::string detail = fields.text();
      if (has_stopped) {
        status.problems.push_back(fmt::format("Capture has stopped on {}: {}", table, detail));
        continue;
      }
      status.left_out.push_back(
          fmt::format("{} is left out: {} Remove the cause, or do without the table: {} {}", table,
                      as_sentence(detail), command(status, "unregister"), shell_word(table)));
    }
  }
}

void judge_held_log(SourceStatus& status, int64_t max_megabytes) {
  constexpr double kMegabyte = 1 << 20;
  const int64_t held = status.backlog.held_bytes.value_or(0);
  if (static_cast<double>(held) / kMegabyte <= static_cast<double>(max_megabytes)) return;
  status.problems.push_back(fmt::format(
      "the slot holds {} of log, which is more than max_held_log and may fill the server's disk. "
      "End any old transaction, and let Capture read on: {}",
      spell_bytes(held), command(status, "run")));
}

void find_problems(SourceStatus& status, std::optional<Timestamp> read_time) {
  const bool has_failed = status.last_error && status.capture.state != Presence::State::NotNeeded &&
                          status.last_error->time > status.capture.reported;
  if (status.backlog.lost) {
    status.problems.push_back(*status.backlog.lost);
  } else if (has_failed && status.capture.state != Presence::State::Running) {
    status.problems.push_back("Capture has failed: " + status.last_error->message);
  } else if (auto absence = status.capture.problem("Capture", command(status, "run"))) {
    status.problems.push_back(std::move(*absence));
  }
  const std::chrono::duration<double> limit = status.thresholds.lag;
  // Between cron's runs a mere bound grows with the time since the last, which max_silence
  // judges. It counts only if that run itself ended too far behind.
  const bool says_nothing =
      !status.backlog.was_searched && status.capture.state == Presence::State::BetweenRuns &&
      read_time &&
      status.capture.reported <= *read_time + std::max(status.thresholds.lag, kLittleTime);
  if (says_nothing || status.lag_seconds <= limit.count()) return;
  status.problems.push_back(fmt::format(
      "Capture is {} behind, which is more than max_lag. If it runs, it is reading a large "
      "transaction or a backlog, or waits for a lock. Otherwise start it: {}",
      spell_seconds(status.lag_seconds), command(status, "run")));
}

std::string flags_for(const Address& source, Login login) {
  const auto spelt = [login](const Address& address) {
    return shell_word(login == Login::Captures ? address.label() : address.database());
  };
  const Address* distribution = source.distribution();
  return "--source " + spelt(source) +
         (distribution != nullptr ? " --distribution " + spelt(*distribution) : "");
}

std::vector<OtherHost> other_hosts(const Source& source) {
  Address address = source.connection->address();
  address.set_distribution(nullptr);
  std::vector<OtherHost> others;
  for (size_t index = 0; address.host() && index < address.host_count(); ++index) {
    if (index == address.host()) continue;
    const Address host = address.at_host(index);
    OtherHost& other = others.emplace_back(host.host_label());
    try {
      other.connection = source.connect(host);
    } catch (const Error& error) {
      log::debug("{}", error.what());
    }
  }
  return others;
}

// The slot may move on between two looks, which is no gap if RESTART has moved too.
LogBacklog read_backlog(Source& source) {
  for (auto position = read_restart(source.store()).log_position; position;) {
    LogBacklog backlog = source.engine->backlog(*position);
    const auto later = backlog.lost ? read_restart(source.store()).log_position : position;
    if (later == position) return backlog;
    position = later;
  }
  return {};
}

}  // namespace

std::string_view ReaderStatus::state() const {
  if (expired) return "expired";
  if (failed) return "failed";
  if (!synchpoint) return "starting";
  return newest_change > synchpoint ? "behind" : "current";
}

Strings SourceStatus::all_problems() const {
  Strings all = problems;
  all.insert(all.end(), left_out.begin(), left_out.end());
  return all;
}

const ReaderStatus* SourceStatus::slowest_reader() const {
  const ReaderStatus* slowest = nullptr;
  for (const ReaderStatus& reader : readers) {
    if (reader.holds_after && (slowest == nullptr || reader.holds_after < slowest->holds_after))
      slowest = &reader;
  }
  return slowest;
}

ApplyLag lag_after(Connection& source, const ReaderStatus& reader,
                   std::optional<Position> position) {
  if (!position || reader.newest_change <= position) return {0, 0};
  const RowBatch first = ControlTables(source).query(
      "SELECT c.capture_time, (SELECT total_rows FROM {restart}) - c.rows_before FROM {capcommit} "
      "c WHERE c.synchpoint > ? ORDER BY c.synchpoint LIMIT 1",
      {position});
  if (first.empty()) return {0, 0};
  Fields fields(first[0]);
  return {seconds_since(fields.time()), fields.integer()};
}

ApplyLag lag_with_tail(Connection& source, const ReaderStatus& reader,
                       std::optional<Position> position) {
  ApplyLag lag = lag_after(source, reader, position);
  if (!position || source.dialect().engine() != Engine::Sqlite) return lag;
  const RowBatch tail = ControlTables(source).query(
      "SELECT count(*), min(ibmsnap_logmarker) FROM {uow} WHERE ibmsnap_commitseq > ? AND "
      "ibmsnap_commitseq > (SELECT max_commitseq FROM {restart}) AND ibmsnap_apply_qual IS NULL",
      {position});
  Fields fields(tail[0]);
  const int64_t rows = fields.integer();
  return rows == 0 ? lag
                   : ApplyLag{std::max(lag.seconds, seconds_since(fields.time())),
                              lag.rows.value_or(0) + rows};
}

SourceStatus read_status(Source& source, const ThresholdFlags& flags, Login login) {
  require_source_tables(*source.connection);
  const Address& address = source.connection->address();
  Connection& connection = source.store();
  SourceStatus status{.label = address.label(),
                      .distribution = distribution_label(address),
                      .capture_flags = flags_for(address, login),
                      .backlog = read_backlog(source),
                      .failover = source.engine->failover_outlook(other_hosts(source)),
                      .problems = source.engine->settings_that_lose_writes()};
  if (auto problem = place_problem(*source.connection, Side::Source))
    status.problems.push_back(std::move(*problem));
  // Before the report, so that a run which ends meanwhile is not taken for dead.
  const bool holds_lock = connection.try_lock(kCaptureLock) == nullptr;
  const Transaction snapshot(connection, Access::Snapshot);
  const RowBatch rows =
      ControlTables(connection)
          .query(
              "SELECT max_lag, max_silence, run_mode, run_place, curr_commit_time, last_error, "
              "last_error_time, read_time, source_id, max_held_log FROM {restart}, {capparms}");
  if (rows.empty()) throw Failure("ibmsnap_capparms is empty. Restore its row.");
  Fields fields(rows[0]);
  status.thresholds = flags.over(fields);
  status.capture = Presence::judge(fields, holds_lock, status.thresholds.silence);
  if (status.backlog.rows && !holds_lock) status.capture.state = Presence::State::NotNeeded;
  status.last_error = LastError::read(fields);
  const auto read_time = fields.optional(&Fields::time);
  status.id = fields.text();
  status.lag_seconds = lag_of(status, read_time);
  status.tables = Fields(ControlTables(connection)
                             .select("register", "count(*)",
                                     {{"global_record", false}, {"source_structure", 1}})[0])
                      .integer();
  status.readers = read_readers(connection);
  find_problems(status, read_time);
  judge_held_log(status, flags.held_log.value_or(fields.integer()));
  find_uncaptured_tables(connection, status);
  return status;
}

}  // namespace synchpoint::capture
