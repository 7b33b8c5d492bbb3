#include "common/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include <unistd.h>
#include <array>
#include <atomic>
#include <memory>

namespace synchpoint::log {
namespace {

std::atomic<bool> status_shown = false;

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>());
    made.set_pattern("%Y-%m-%d %H:%M:%S.%e %^%l%$: %v");
    return made;
  }();
  return instance;
}

spdlog::level::level_enum native(Level level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err};
  return kLevels.at(static_cast<size_t>(level));
}

}  // namespace

void set_level(Level level) { logger().set_level(native(level)); }

bool has_status_line() {
  return isatty(STDERR_FILENO) != 0 && logger().should_log(spdlog::level::info);
}

void show_status(std::string_view text) {
  // The terminal is told not to wrap, so that one line is all that there is to erase.
  if (status_shown.exchange(!text.empty()) || !text.empty()) {
    fmt::print(stderr, "\r\033[K\033[?7l{}\033[?7h", text);
  }
}

void write(Level level, std::string_view message) {
  if (logger().should_log(native(level))) show_status("");
  logger().log(native(level), spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace synchpoint::log
