// Files of `key = value` lines: --config, and a set's definition. docs/subscribing.md has the
// syntax.
#pragma once

#include <string>
#include <vector>

#include "common/base/error.hpp"

namespace synchpoint {

struct Setting {
  std::string key;  // in lower case, with '-' between its words
  std::string value;
  int line = 0;
  char quote = '\0';  // that stood around the value
  // The value begins with a quote that does not enclose it, as SQL may.
  bool has_open_quote = false;
  // The sign of a comment that only one blank parts from a bare value, to which it might belong.
  char close_comment = '\0';
};

struct Section {
  std::string name;  // in lower case
  int line = 0;
  std::vector<Setting> settings;
};

// The first section has no name, and holds what comes before any heading. `what` names the file in
// errors, which are UsageErrors and never show its text.
std::vector<Section> read_settings_file(const std::string& path, std::string_view what);

// The line, or lines, that read back as exactly this value.
std::string format_setting(const std::string& key, const std::string& value);

UsageError error_at(const std::string& path, int line, std::string_view message);

}  // namespace synchpoint
