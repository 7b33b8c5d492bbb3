#include "common/base/table_name.hpp"

#include "common/base/error.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint {
namespace {

// Takes a quoted identifier off the front of `rest`.
std::string take_quoted(std::string_view& rest, std::string_view whole) {
  const char mark = rest.front();
  std::string text;
  while (true) {
    const size_t close = rest.find(mark, 1);
    if (close == std::string_view::npos) throw UsageError("a quote is not closed in {}", whole);
    text += rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    if (!rest.starts_with(mark)) return text;
    text += mark;
  }
}

}  // namespace

std::string spell(std::string_view identifier) {
  const bool plain = !identifier.empty() && (identifier[0] < '0' || identifier[0] > '9') &&
                     identifier.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") ==
                         std::string_view::npos;
  return plain ? std::string(identifier) : enquote(identifier, '"');
}

std::string to_string(const TableName& name) {
  return name.schema.empty() ? spell(name.table) : spell(name.schema) + "." + spell(name.table);
}

std::vector<TypedName> parse_names(std::string_view text, char separator) {
  std::vector<TypedName> names;
  std::string_view rest = text;
  while (true) {
    rest = trim(rest);
    TypedName& name = names.emplace_back();
    name.quoted = rest.starts_with('"') || rest.starts_with('`');
    if (name.quoted) {
      name.text = take_quoted(rest, text);
    } else {
      const std::string_view bare = rest.substr(0, rest.find(separator));
      name.text = trim(bare);
      rest.remove_prefix(bare.size());
    }
    rest = trim(rest);
    if (name.text.empty() || (!rest.empty() && rest[0] != separator)) {
      throw UsageError("cannot read '{}' as names separated by '{}'", text, separator);
    }
    if (rest.empty()) return names;
    rest.remove_prefix(1);
  }
}

const std::string* resolve_name(const TypedName& name, const Strings& candidates) {
  const std::string* found = find_by(candidates, std::identity(), name.folded());
  return found != nullptr ? found : find_by(candidates, std::identity(), name.text);
}

std::string plain_name(std::string_view name, size_t max_bytes) {
  std::string plain = to_lower(name.substr(0, max_bytes));
  for (char& c : plain) {
    if ((c < 'a' || c > 'z') && (c < '0' || c > '9')) c = '_';
  }
  return plain;
}

std::string unused_name(std::string_view base, size_t max_bytes, const Strings& taken) {
  std::string name(clip(base, max_bytes));
  for (int number = 2; contains(taken, name); ++number) {
    const std::string suffix = fmt::format("_{}", number);
    name = std::string(clip(base, max_bytes - suffix.size())) + suffix;
  }
  return name;
}

}  // namespace synchpoint
