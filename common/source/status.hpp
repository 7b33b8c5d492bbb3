// What `status` says of a source, to either program.
#pragma once

#include "common/source/source_engine.hpp"
#include "common/status/presence.hpp"

namespace synchpoint::capture {

// What Capture has stored since a set's position.
struct ApplyLag {
  double seconds = 0;           // for which the oldest of it has waited
  std::optional<int64_t> rows;  // of all tables, and not only the set's
};

// A set, as its source knows it.
struct ReaderStatus {
  std::string target_id;
  std::string target_label;
  std::string qualifier;
  std::string set_name;
  std::optional<Position> synchpoint;
  Timestamp reported;
  bool expired = false;
  std::optional<Timestamp> failed;        // since when
  std::optional<Position> newest_change;  // of its tables
  std::optional<Position> holds_after;    // if it keeps CD rows from being pruned
  ApplyLag lag;

  std::string_view state() const;
};

struct SourceStatus {
  std::string label;
  std::optional<std::string> distribution;
  std::string capture_flags;  // for the commands that problems name
  std::string id;
  Thresholds thresholds;
  Presence capture;
  LogBacklog backlog;
  std::optional<FailoverOutlook> failover;
  std::optional<double> lag_seconds;  // without a search of the log, the most that it can be
  std::optional<LastError> last_error;
  int64_t tables = 0;
  std::vector<ReaderStatus> readers;
  Strings problems;  // each with its remedy
  // Problems too, but not those of a target, which knows the tables that it has asked for.
  Strings left_out;

  Strings all_problems() const;
  // The set that holds up pruning, if one does.
  const ReaderStatus* slowest_reader() const;
  bool lag_is_bound() const { return !backlog.was_searched && lag_seconds > 0; }
};

// Whose the login is with which the source is asked.
enum class Login { Captures, Applys };

// Throws UsageError if Capture is not installed there.
SourceStatus read_status(Source& source, const ThresholdFlags& flags,
                         Login login = Login::Captures);

// None, unless the reader's own tables have changed since `position`.
ApplyLag lag_after(Connection& source, const ReaderStatus& reader,
                   std::optional<Position> position);
// The same with the changes that a SQLite file has not published. Only for the position that a set
// has at its target, since it reports to such a source late.
ApplyLag lag_with_tail(Connection& source, const ReaderStatus& reader,
                       std::optional<Position> position);

}  // namespace synchpoint::capture
