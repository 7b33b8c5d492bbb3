#pragma once

#include <optional>
#include <string>

#include "common/base/log.hpp"
#include "common/base/log_file.hpp"

namespace synchpoint::log {

enum class Format { Text, Json };

// With a file, standard error stays text: it is then for a person, or for cron's mail.
struct Settings {
  std::string program;
  Format format = Format::Text;
  Level stderr_level = Level::Info;
  std::optional<File> file;
  Level file_level = Level::Info;
};

// Call it before there are threads.
void set_up(Settings settings);

// The error that ends the program. It goes to standard error, and to the file if there is one.
void write_last_error(std::string_view message);

}  // namespace synchpoint::log
