#include "common/base/embedded_sql.hpp"

#include <map>

#include "common/base/error.hpp"

namespace synchpoint {
namespace {

// Drivers look for parameter markers and quotes inside comments too.
std::string without_comments(std::string_view text) {
  std::string code;
  for (const std::string& line : split(text, '\n')) {
    const std::string_view before_comment = std::string_view(line).substr(0, line.find("-- "));
    if (trim(before_comment).empty()) continue;
    code.append(before_comment.substr(0, before_comment.find_last_not_of(' ') + 1)).append("\n");
  }
  return code;
}

}  // namespace

const std::string* find_embedded_sql(std::string_view path) {
  static const auto kFiles = [] {
    std::map<std::string_view, std::string> files{
#include "sql_files.inc"
    };
    for (auto& [name, text] : files) text = without_comments(text);
    return files;
  }();
  const auto found = kFiles.find(path);
  return found == kFiles.end() ? nullptr : &found->second;
}

const std::string& embedded_sql(std::string_view path) {
  if (const std::string* text = find_embedded_sql(path)) return *text;
  throw Failure("this build lacks sql/{}", path);
}

Strings split_script(std::string_view script) {
  Strings statements;
  while (true) {
    const size_t end = script.starts_with("CREATE TRIGGER")
                           ? script.find(";\n", script.find("\nEND;"))
                           : script.find(";\n");
    if (end == std::string_view::npos) return statements;
    statements.emplace_back(script.substr(0, end));
    script.remove_prefix(end + 2);
  }
}

}  // namespace synchpoint
