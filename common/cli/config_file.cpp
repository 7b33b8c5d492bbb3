#include "common/cli/config_file.hpp"

#include "common/base/ranges.hpp"
#include "common/base/text.hpp"
#include "common/cli/common_flags.hpp"
#include "common/cli/settings_file.hpp"

namespace synchpoint {

std::map<std::string, std::string> read_config_file(const std::string& path) {
  const Strings keys{"source",          "target",           "source-password",
                     "target-password", "distribution",     "distribution-password",
                     "control",         "control-password", "log-level",
                     "log-format",      "log-file",         "log-file-size",
                     "log-files",       "mask-key"};
  const std::vector<Section> sections = read_settings_file(path, "--config file");
  std::map<std::string, std::string> settings;
  for (const Setting& setting : sections.front().settings) {
    const auto refuse = [&](std::string_view why) { throw error_at(path, setting.line, why); };
    const std::string& key = setting.key;
    // What stands before the '=' may be part of a password, so it is not shown either.
    if (!contains(keys, key))
      refuse(
          fmt::format("unknown key.{} The keys are {}.", suggestion(key, keys), join(keys, ", ")));
    if (setting.has_open_quote) refuse("the quotes around the value do not match");
    if (contains(setting.value, '\n')) refuse(key + " takes one line");
    if (setting.close_comment == ';' && (key.ends_with("password") || key == "mask-key" ||
                                         to_lower(setting.value).starts_with("odbc:")))
      refuse("the ; may be part of the value, or begin a comment. Put the value in quotes.");
    if (!settings.emplace(key, setting.value).second) refuse(key + " is set twice");
    if (setting.value.empty() && !key.ends_with("password")) refuse(key + " needs a value");
    try {
      require_valid_value(key, setting.value);
    } catch (const UsageError& error) {
      refuse(error.what());
    }
  }
  if (sections.size() > 1)
    throw error_at(path, sections[1].line, "a --config file has no headings. Take this line out.");
  return settings;
}

}  // namespace synchpoint
