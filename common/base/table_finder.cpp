#include "common/base/table_finder.hpp"

#include <fnmatch.h>

#include "common/base/error.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint {
namespace {

std::vector<TypedName> parse_table(std::string_view typed) {
  std::vector<TypedName> parts = parse_names(typed, '.');
  if (parts.size() > 2) {
    throw UsageError("'{}' has too many parts: write TABLE or SCHEMA.TABLE", typed);
  }
  return parts;
}

bool part_matches(const TypedName& pattern, const std::string& name) {
  const int flags = FNM_NOESCAPE | (pattern.quoted ? 0 : FNM_CASEFOLD);
  return pattern.text == name || fnmatch(pattern.text.c_str(), name.c_str(), flags) == 0;
}

std::string spell_table(const TableName& name) { return to_string(name); }

}  // namespace

bool matches_pattern(const TableName& name, std::string_view pattern) {
  const std::vector<TypedName> parts = parse_table(pattern);
  return part_matches(parts.back(), name.table) &&
         (parts.size() == 1 || part_matches(parts.front(), name.schema));
}

TableSelection without_database(TableSelection selection, const std::string& database) {
  for (Strings* patterns : {&selection.match, &selection.exclude}) {
    for (std::string& pattern : *patterns) {
      const std::vector<TypedName> parts = parse_table(pattern);
      if (parts.size() == 2 && parts.front().text == database)
        pattern = parts.back().quoted ? enquote(parts.back().text, '"') : parts.back().text;
    }
  }
  return selection;
}

std::optional<TableName> TableFinder::find_exact(const std::optional<std::string>& schema,
                                                 const std::string& table) const {
  std::vector<TableName> found;
  for (const TableName& name : tables_) {
    if (name.table == table && name.schema == schema.value_or(name.schema)) found.push_back(name);
  }
  if (found.empty()) return std::nullopt;
  if (found.size() == 1) return found.front();
  for (const std::string& preferred : search_path_) {
    if (const TableName* name = find_by(found, &TableName::schema, preferred)) return *name;
  }
  throw UsageError("{} could be {}: name its schema", spell(table),
                   join(found, " or ", spell_table));
}

std::optional<TableName> TableFinder::find(std::string_view typed) const {
  const std::vector<TypedName> parts = parse_table(typed);
  std::optional<std::string> schema;
  if (parts.size() == 2) {
    const Strings schemas = map_to(tables_, &TableName::schema);
    const std::string* known = resolve_name(parts.front(), schemas);
    // Where tables have no schema, the search path holds the database's own name.
    if (known == nullptr && resolve_name(parts.front(), search_path_) == nullptr)
      return std::nullopt;
    schema = known == nullptr ? "" : *known;
  }
  auto found = find_exact(schema, parts.back().folded());
  if (!found) found = find_exact(schema, parts.back().text);
  if (found || !schema.value_or("").empty()) return found;
  // The engines without schemas keep a name's letter case, and may ignore it.
  for (const TableName& name : tables_) {
    if (!name.schema.empty() || to_lower(name.table) != to_lower(parts.back().text)) continue;
    if (std::exchange(found, name)) return std::nullopt;
  }
  return found;
}

TableName TableFinder::require(std::string_view typed, std::string_view what,
                               std::string_view remedy) const {
  if (auto found = find(typed)) return *found;
  throw UsageError("there is no {} named {}.{} {}", what, typed,
                   suggestion(typed, map_to(tables_, spell_table)), remedy);
}

std::vector<TableName> TableFinder::select(const TableSelection& selection, std::string_view what,
                                           std::string_view remedy) const {
  std::vector<TableName> chosen;
  const auto choose = [&chosen](const TableName& name) {
    if (!contains(chosen, name)) chosen.push_back(name);
  };
  Strings unknown = selection.tables;
  std::erase_if(unknown, [this](const std::string& typed) { return find(typed).has_value(); });
  if (unknown.size() > 1)
    throw UsageError("there is no {} named {}. {}", what, join(unknown, ", nor "), remedy);
  for (const std::string& typed : selection.tables) choose(require(typed, what, remedy));
  if (selection.all) chosen = tables_;
  for (const std::string& pattern : selection.match) {
    bool matched = false;
    for (const TableName& name : tables_) {
      if (!matches_pattern(name, pattern)) continue;
      matched = true;
      choose(name);
    }
    if (!matched) throw UsageError("no {} matches '{}'. {}", what, pattern, remedy);
  }
  for (const std::string& pattern : selection.exclude) {
    const auto excluded = [&](const TableName& name) { return matches_pattern(name, pattern); };
    if (std::erase_if(chosen, excluded) == 0)
      log::warning("--exclude '{}' matches nothing", pattern);
  }
  if (chosen.empty()) throw UsageError("no {} is selected. {}", what, remedy);
  return chosen;
}

}  // namespace synchpoint
