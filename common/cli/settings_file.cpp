#include "common/cli/settings_file.hpp"

#include <filesystem>
#include <fstream>

#include <array>
#include "common/base/file_descriptor.hpp"
#include "common/base/json.hpp"
#include "common/base/ranges.hpp"
#include "common/base/text.hpp"

namespace synchpoint {
namespace {

using Json = nlohmann::json;

constexpr size_t kLargestFileMegabytes = 16;
constexpr size_t kMostKeysPerSection = 10000;
constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_quote(char c) { return c == '"' || c == '\''; }
bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; }
bool is_comment(std::string_view text) {
  return text.empty() || text.front() == '#' || text.front() == ';';
}

// Text that was pasted from a web page has no-break spaces.
std::string_view trim_blanks(std::string_view text) {
  text = trim(text);
  while (text.starts_with(kNoBreakSpace)) text = trim(text.substr(kNoBreakSpace.size()));
  while (text.ends_with(kNoBreakSpace))
    text = trim(text.substr(0, text.size() - kNoBreakSpace.size()));
  return text;
}

bool begins_with_curly_quote(std::string_view text) {
  return text.starts_with("\u201C") || text.starts_with("\u2018") || text.starts_with("\u201E");
}

void require_utf8(std::string_view text) {
  if (!is_utf8(text)) throw UsageError("save the file as UTF-8");
}

// A comment follows a blank, outside any pair of quotes.
size_t find_comment(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (is_quote(text[at]) && text.find(text[at], at + 1) != kNone) {
      at = text.find(text[at], at + 1);
    } else if (at > 0 && is_blank(text[at - 1]) && is_comment(text.substr(at))) {
      return at;
    }
  }
  return kNone;
}

void parse_value(std::string_view text, Setting& setting) {
  if (begins_with_curly_quote(text)) throw UsageError("use straight quotes around the value");
  if (!text.empty() && is_quote(text.front())) {
    const size_t close = text.find(text.front(), 1);
    if (close != kNone && is_comment(trim_blanks(text.substr(close + 1)))) {
      setting.quote = text.front();
      setting.value = text.substr(1, close - 1);
      return;
    }
    setting.has_open_quote = true;
  }
  const size_t comment = find_comment(text);
  setting.value = trim_blanks(text.substr(0, comment));
  if (comment == setting.value.size() + 1 && text[comment - 1] == ' ')
    setting.close_comment = text[comment];
}

Setting parse_setting(std::string_view line, int number) {
  const size_t equals = line.find('=');
  if (equals == kNone)
    throw UsageError("expected KEY = VALUE. A value's further lines begin with |.");
  std::string_view key = trim_blanks(line.substr(0, equals));
  if (key.starts_with("--")) key.remove_prefix(2);
  Setting setting{.key = replace_all(replace_all(to_lower(key), "_", "-"), " ", "-"),
                  .line = number};
  parse_value(trim_blanks(line.substr(equals + 1)), setting);
  require_utf8(setting.value);
  return setting;
}

std::string parse_heading(std::string_view line) {
  const size_t close = line.find(']');
  if (close == kNone || !is_comment(trim_blanks(line.substr(close + 1))))
    throw UsageError("a heading is a word in square brackets, on a line of its own");
  return to_lower(trim_blanks(line.substr(1, close - 1)));
}

// After "| " a line stands as it is. One that an editor would spoil is a JSON string after "\ ".
std::string parse_further_line(std::string_view line) {
  const std::string_view text = line.substr(std::min<size_t>(line.size(), 2));
  if (line.size() > 1 && !is_blank(line[1])) throw UsageError("put a blank after the {}", line[0]);
  require_utf8(text);
  if (line.front() == '|') return std::string(text);
  const Json json = try_parse_json<Json>(text);
  if (!json.is_string() || contains(json.get<std::string>(), '\0'))
    throw UsageError("a line that begins with \\ must hold one JSON string");
  return json.get<std::string>();
}

class Reader {
 public:
  void take(std::string_view line, int number) {
    if (contains(line, '\0')) throw UsageError("save the file as UTF-8");
    if (is_comment(line)) return;
    std::vector<Setting>& settings = sections.back().settings;
    if (line.front() == '[') {
      sections.push_back({parse_heading(line), number});
    } else if (line.front() != '|' && line.front() != '\\') {
      if (settings.size() == kMostKeysPerSection)
        throw UsageError("a section may have {} keys at most", kMostKeysPerSection);
      has_line_ = !settings.emplace_back(parse_setting(line, number)).value.empty();
    } else if (settings.empty()) {
      throw UsageError("this line continues a value, but no key comes before it");
    } else {
      if (std::exchange(has_line_, true)) settings.back().value += '\n';
      settings.back().value += parse_further_line(line);
    }
  }

  std::vector<Section> sections{1};

 private:
  bool has_line_ = false;  // the latest value does
};

std::string format_further_line(const std::string& line) {
  if (line.empty()) return "  |\n";
  if (!any_of(line, is_control) && trim_blanks("|" + line).size() == line.size() + 1)
    return "  | " + line + "\n";
  return "  \\ " + dump_json(Json(line)) + "\n";
}

}  // namespace

std::vector<Section> read_settings_file(const std::string& path, std::string_view what) {
  std::ifstream file(path);
  if (!file) {
    const std::string cause = last_system_error();
    throw UsageError("cannot read the {} {}: {}", what, path, cause);
  }
  if (std::filesystem::is_directory(path)) throw UsageError("the {} {} is a folder", what, path);
  std::string bytes;
  for (std::array<char, 65536> piece{}; file.read(piece.data(), piece.size()).gcount() > 0;) {
    if (bytes.append(piece.data(), file.gcount()).size() > kLargestFileMegabytes << 20)
      throw UsageError("the {} {} has more than {} MB. See that it is the right file.", what, path,
                       kLargestFileMegabytes);
  }

  Reader reader;
  int number = 0;
  for (std::string_view line :
       split(replace_all(replace_all(bytes, "\r\n", "\n"), "\r", "\n"), '\n')) {
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    try {
      reader.take(trim_blanks(line), ++number);
    } catch (const UsageError& error) {
      throw error_at(path, number, error.what());
    }
  }
  return std::move(reader.sections);
}

std::string format_setting(const std::string& key, const std::string& value) {
  if (!any_of(value, is_control)) {
    if (!value.empty() && trim_blanks(value) == value && !is_quote(value.front()) &&
        !begins_with_curly_quote(value) && find_comment(value) == kNone)
      return fmt::format("{} = {}\n", key, value);
    for (const char quote : {'\'', '"'}) {
      if (!contains(value, quote)) return fmt::format("{0} = {1}{2}{1}\n", key, quote, value);
    }
  }
  return key + " =\n" + join(split(value + "\n", '\n'), "", format_further_line);
}

UsageError error_at(const std::string& path, int line, std::string_view message) {
  return UsageError("{}, line {}: {}", path, line, message);
}

}  // namespace synchpoint
