#include "common/base/table_finder.hpp"

#include <fnmatch.h>
#include <set>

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

TableFinder::TableFinder(std::vector<TableName> tables, Strings search_path)
    : tables_(std::move(tables)), search_path_(std::move(search_path)) {
  for (const TableName& name : tables_) {
    by_lowered_name_[to_lower(name.table)].push_back(name);
    if (!contains(schemas_, name.schema)) schemas_.push_back(name.schema);
  }
}

std::vector<TableName> TableFinder::namesakes(const std::string& table) const {
  const auto found = by_lowered_name_.find(to_lower(table));
  return found == by_lowered_name_.end() ? std::vector<TableName>() : found->second;
}

std::optional<TableName> TableFinder::find_exact(const std::optional<std::string>& schema,
                                                 const std::string& table) const {
  std::vector<TableName> found;
  for (const TableName& name : namesakes(table)) {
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
    const std::string* known = resolve_name(parts.front(), schemas_);
    // Where tables have no schema, the search path holds the database's own name.
    if (known == nullptr && resolve_name(parts.front(), search_path_) == nullptr)
      return std::nullopt;
    schema = known == nullptr ? "" : *known;
  }
  auto found = find_exact(schema, parts.back().folded());
  if (!found) found = find_exact(schema, parts.back().text);
  if (found || !schema.value_or("").empty()) return found;
  // The engines without schemas keep a name's letter case, and may ignore it.
  for (const TableName& name : namesakes(parts.back().text)) {
    if (name.schema.empty() && std::exchange(found, name)) return std::nullopt;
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
  std::set<TableName> seen;
  const auto choose = [&](const TableName& name) {
    if (seen.insert(name).second) chosen.push_back(name);
  };
  Strings unknown;
  for (const std::string& typed : selection.tables) {
    const auto found = find(typed);
    found ? choose(*found) : unknown.push_back(typed);
  }
  if (unknown.size() == 1) require(unknown.front(), what, remedy);  // which suggests a name
  if (!unknown.empty())
    throw UsageError("there is no {} named {}. {}", what, join(unknown, ", nor "), remedy);
  if (selection.all) {
    chosen = tables_;
    seen.insert(tables_.begin(), tables_.end());
  }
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
