#include "common/cli/common_flags.hpp"

#include <unistd.h>

#include "common/base/ranges.hpp"

namespace synchpoint {
namespace {

constexpr int64_t kLogFileMegabytes = 10;
constexpr int64_t kOldLogFiles = 5;

// `names` are in the order of the enumerators.
template <typename Enum>
std::optional<Enum> one_of(const Arguments& arguments, const std::string& flag,
                           const Strings& names) {
  const auto given = arguments.optional(flag);
  if (!given) return std::nullopt;
  const std::string* found = find_by(names, std::identity(), to_lower(*given));
  if (found == nullptr) throw UsageError("--{} is one of {}", flag, join(names, ", "));
  return static_cast<Enum>(found - names.data());
}

std::optional<log::Level> log_level(const Arguments& arguments) {
  return one_of<log::Level>(arguments, "log-level", {"debug", "info", "warning", "error"});
}

std::optional<log::Format> log_format(const Arguments& arguments) {
  return one_of<log::Format>(arguments, "log-format", {"text", "json"});
}

std::optional<log::File> log_file(const Arguments& arguments) {
  const auto megabytes = arguments.number("log-file-size", 1);
  const auto old_files = arguments.number("log-files", 1);
  if (const auto path = arguments.optional("log-file")) {
    return log::File(*path, megabytes.value_or(kLogFileMegabytes) << 20,
                     old_files.value_or(kOldLogFiles));
  }
  if (megabytes || old_files) throw UsageError("--log-file-size and --log-files need --log-file");
  return std::nullopt;
}

}  // namespace

std::vector<Flag> common_flags() {
  return {
      {"config", "FILE", "read addresses, passwords and log settings from FILE"},
      {"log-level", "LEVEL", "debug, info, warning or error"},
      {"log-format", "FORMAT", "text (the default) or json"},
      {"log-file", "FILE", "log to FILE; warnings and errors go to standard error too"},
      {"log-file-size", "MB", fmt::format("begin a new file at this size ({})", kLogFileMegabytes)},
      {"log-files", "N", fmt::format("how many old log files to keep ({})", kOldLogFiles)},
      {"help", "", "show this help"}};
}

Flag distribution_flag() {
  return {"distribution", "URL", "keeps the source's changes (or SYNCHPOINT_DISTRIBUTION)"};
}

std::vector<Flag> flags_of(const Command& command) {
  std::vector<Flag> flags = command.flags;
  for (Flag& flag : common_flags()) flags.push_back(std::move(flag));
  return flags;
}

void require_valid_value(const std::string& flag, const std::string& value) {
  const Arguments alone({{flag, {value}}}, {});
  if (flag == "source" || flag == "target" || flag == "distribution" || flag == "control")
    alone.address(flag);
  if (flag == "log-file-size" || flag == "log-files") alone.number(flag, 1);
  log_level(alone);
  log_format(alone);
}

log::Settings log_settings(const Program& program, const Arguments& arguments) {
  using log::Level;
  const auto asked = log_level(arguments);
  const Level level = asked.value_or(Level::Info);
  // Cron mails whatever a job prints, so a good run keeps quiet there.
  const bool for_cron = arguments.has("once") || arguments.has("quiet");
  const bool quiet =
      isatty(STDERR_FILENO) == 0 && (arguments.has("log-file") || (for_cron && !asked));
  return {.program = program.name,
          .format = log_format(arguments).value_or(log::Format::Text),
          .stderr_level = quiet ? std::max(level, Level::Warning) : level,
          .file = log_file(arguments),
          .file_level = level};
}

}  // namespace synchpoint
