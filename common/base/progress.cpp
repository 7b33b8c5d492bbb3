#include "common/base/progress.hpp"

#include <algorithm>
#include "common/base/log.hpp"

namespace synchpoint {
namespace {

constexpr Duration kTerminalInterval{500};
constexpr Duration kLogInterval = std::chrono::seconds(10);

std::string spell_seconds(int64_t seconds) {
  if (seconds < 120) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min", (seconds + 30) / 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds % 3600 / 60);
}

}  // namespace

Progress::Progress(std::string task, int64_t expected_rows)
    : task_(std::move(task)),
      expected_rows_(expected_rows),
      on_terminal_(log::has_status_line()),
      next_report_(on_terminal_ ? kTerminalInterval : kLogInterval) {}

Progress::~Progress() { log::show_status(""); }

void Progress::add(size_t rows) {
  const std::lock_guard lock(mutex_);
  rows_ += static_cast<int64_t>(rows);
  if (!next_report_.passed()) return;
  next_report_ = Deadline(on_terminal_ ? kTerminalInterval : kLogInterval);
  const auto spent = std::chrono::ceil<Duration>(Clock::now() - started_);
  const std::string line = task_ + ": " + describe_progress(rows_, expected_rows_, spent);
  if (on_terminal_) {
    log::show_status(line);
  } else {
    log::write(log::Level::Info, line);
  }
}

std::string describe_progress(int64_t rows, int64_t expected_rows, Duration spent) {
  const int64_t rate = std::max<int64_t>(rows * 1000 / std::max<int64_t>(spent.count(), 1), 1);
  if (rows > expected_rows)
    return fmt::format("{} rows, {} rows/s, more than expected", rows, rate);
  return fmt::format("{} of about {} rows, {} rows/s, {} left", rows, expected_rows, rate,
                     spell_seconds((expected_rows - rows + rate - 1) / rate));
}

}  // namespace synchpoint
