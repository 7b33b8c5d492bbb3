// Whether a program runs, as told by its lock and by its last report.
#pragma once

#include <optional>
#include <string>

#include "common/db/values.hpp"

namespace synchpoint {

enum class RunMode : char { Daemon = 'D', StoppedDaemon = 'S', Once = 'O' };

// "db1, process 4711"
std::string run_place();

// What passes for healthy. Flags outweigh the parameter tables.
struct Thresholds {
  std::chrono::seconds lag{};
  std::chrono::seconds silence{};
};

struct ThresholdFlags {
  std::optional<int64_t> lag;
  std::optional<int64_t> silence;
  std::optional<int64_t> held_log;  // megabytes; only a source has this limit

  // From the columns max_lag and max_silence.
  Thresholds over(Fields& stored) const;
};

struct Presence {
  enum class State { NotNeeded, NeverRun, Running, BetweenRuns, Stopped, Died, Silent };

  State state = State::NeverRun;
  std::optional<std::string> place;
  std::optional<Timestamp> reported;

  // From the columns run_mode, run_place and the time of the report.
  static Presence judge(Fields& report, bool holds_lock, std::chrono::seconds max_silence);

  std::string_view name() const;
  bool is_up() const;
  // What is wrong, and what to do. `program` begins the sentence, and `command` starts it.
  std::optional<std::string> problem(std::string_view program, std::string_view command) const;
};

// The last error of a program or a set.
struct LastError {
  std::string message;
  Timestamp time;

  // The message without its remedy, which may do harm once the trouble is over.
  std::string cause() const { return message.substr(0, message.find(". ")); }

  // From the columns last_error and last_error_time.
  static std::optional<LastError> read(Fields& fields);
};

}  // namespace synchpoint
