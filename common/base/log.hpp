#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

// Logs go to standard error. This thin front keeps spdlog's headers out of every other file.
namespace synchpoint::log {

enum class Level { Debug, Info, Warning, Error };

void write(Level level, std::string_view message);

// Whether a person is watching who wants to hear of progress.
bool has_status_line();
// Keeps a line below the log until the next call, or the next message.
void show_status(std::string_view text);

template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Debug, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Warning, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace synchpoint::log
