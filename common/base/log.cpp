#include "common/base/log.hpp"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include <unistd.h>
#include <array>
#include <atomic>
#include <mutex>

#include "common/base/json.hpp"
#include "common/base/log_setup.hpp"
#include "common/base/suggested_command.hpp"
#include "common/base/text.hpp"

namespace synchpoint::log {
namespace {

constexpr const char* kStderrPattern = "%Y-%m-%d %H:%M:%S.%e %^%l%$: %v";
constexpr const char* kFilePattern = "%Y-%m-%d %H:%M:%S.%e %n[%P] %l: %v";
constexpr const char* kJsonPattern =
    R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","program":"%n","pid":%P,"message":%v})";

std::atomic<bool> status_shown = false;

std::string json_string(std::string_view bytes) { return show_json(bytes); }

class Log {
 public:
  Log() { stderr_.set_pattern(kStderrPattern); }

  Settings& settings() { return settings_; }
  bool stderr_is_json() const { return settings_.format == Format::Json && !settings_.file; }

  void write(Level level, std::string_view message) {
    const bool for_file = settings_.file && level >= settings_.file_level;
    const bool for_stderr = level >= settings_.stderr_level;
    if (!for_file && !for_stderr) return;
    const std::lock_guard lock(mutex_);
    const bool lost = for_file && !to_file(level, message);
    if (for_stderr || lost) to_stderr(level, message);
  }

  void write_last_error(std::string_view message) {
    const std::lock_guard lock(mutex_);
    if (stderr_is_json()) return to_stderr(Level::Error, message);
    if (settings_.file) to_file(Level::Error, message);
    print(fmt::format("{}: {}\n", settings_.program, message));
  }

 private:
  // A log that cannot be written is no reason to stop, so this does not throw as fmt::print would.
  static void print(const std::string& line) {
    static_cast<void>(std::fputs(line.c_str(), stderr));
  }

  spdlog::details::log_msg record(Level level, std::string_view text) const {
    constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                 spdlog::level::err};
    return {settings_.program, kLevels.at(static_cast<size_t>(level)), text};
  }

  std::string line(Level level, std::string_view message) {
    spdlog::memory_buf_t formatted;
    if (settings_.format == Format::Json) {
      json_format_.format(record(level, json_string(message)), formatted);
    } else {
      file_format_.format(record(level, replace_all(message, "\n", " ")), formatted);
    }
    return {formatted.data(), formatted.size()};
  }

  void to_stderr(Level level, std::string_view message) {
    show_status("");
    if (stderr_is_json()) return print(line(level, message));
    stderr_.log(record(level, message));
  }

  // Reports a trouble with the file when it begins, and not for each line.
  bool to_file(Level level, std::string_view message) {
    const File& file = *settings_.file;
    const auto unrotated = file.rotate_if_full();
    const auto unwritten = file.append(line(level, message));
    const bool was_troubled = std::exchange(file_is_troubled_, unrotated || unwritten);
    if (file_is_troubled_ && !was_troubled) {
      to_stderr(Level::Warning,
                unwritten ? fmt::format("cannot write the log file {}: {}. Logging here meanwhile.",
                                        file.path(), *unwritten)
                          : fmt::format("cannot rotate the log file {}: {}. It grows until this "
                                        "user may rename the files in its folder.",
                                        file.path(), *unrotated));
    }
    return !unwritten;
  }

  Settings settings_;
  std::mutex mutex_;
  spdlog::sinks::ansicolor_stderr_sink_st stderr_;
  spdlog::pattern_formatter file_format_{kFilePattern};
  spdlog::pattern_formatter json_format_{kJsonPattern, spdlog::pattern_time_type::utc};
  bool file_is_troubled_ = false;
};

Log& the_log() {
  static Log instance;
  return instance;
}

}  // namespace

void set_up(Settings settings) { the_log().settings() = std::move(settings); }

bool has_status_line() {
  return isatty(STDERR_FILENO) != 0 && !the_log().stderr_is_json() &&
         the_log().settings().stderr_level <= Level::Info;
}

void show_status(std::string_view text) {
  // The terminal is told not to wrap, so that one line is all that there is to erase.
  if (status_shown.exchange(!text.empty()) || !text.empty()) {
    fmt::print(stderr, "\r\033[K\033[?7l{}\033[?7h", text);
  }
}

void write(Level level, std::string_view message) {
  the_log().write(level, with_whole_commands(message));
}

void write_last_error(std::string_view message) {
  the_log().write_last_error(with_whole_commands(message));
}

}  // namespace synchpoint::log
