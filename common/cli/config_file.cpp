#include "common/cli/config_file.hpp"

#include <filesystem>
#include <fstream>
#include <optional>

#include "common/error.hpp"
#include "common/ranges.hpp"
#include "common/text.hpp"

namespace synchpoint {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// A value ends at its closing quote or, without quotes, at a comment that a blank sets off.
std::optional<std::string_view> parse_value(std::string_view text) {
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    return trim(text.substr(0, std::min(text.find(" #"), text.find("\t#"))));
  }
  const size_t close = text.find(text.front(), 1);
  if (close == std::string_view::npos) return std::nullopt;
  const std::string_view rest = trim(text.substr(close + 1));
  if (!rest.empty() && !rest.starts_with('#')) return std::nullopt;
  return text.substr(1, close - 1);
}

}  // namespace

std::map<std::string, std::string> read_config_file(const std::string& path) {
  std::ifstream file(path);
  if (!file || std::filesystem::is_directory(path)) {
    throw UsageError("cannot read the --config file {}", path);
  }
  const Strings keys{"source", "target", "source-password", "target-password"};
  std::map<std::string, std::string> settings;
  int number = 0;
  for (std::string raw; std::getline(file, raw);) {
    const std::string place = fmt::format("{}, line {}", path, ++number);
    if (raw.starts_with(kByteOrderMark)) raw.erase(0, kByteOrderMark.size());
    if (contains(raw, '\0')) throw UsageError("{}: save the file as UTF-8", place);
    const std::string_view line = trim(raw);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;

    const size_t equals = line.find('=');
    const std::string key = replace_all(to_lower(trim(line.substr(0, equals))), "_", "-");
    if (equals == std::string_view::npos || !contains(keys, key)) {
      throw UsageError("{}: expected KEY = VALUE, with one of the keys {}.{}", place,
                       join(keys, ", "), suggestion(key, keys));
    }
    const auto value = parse_value(trim(line.substr(equals + 1)));
    if (!value) throw UsageError("{}: the quotes around the value do not match", place);
    if (!settings.emplace(key, *value).second) throw UsageError("{}: {} is set twice", place, key);
  }
  return settings;
}

}  // namespace synchpoint
