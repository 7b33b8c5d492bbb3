#include "apply/commands/finish/copy.hpp"

#include "apply/engines/registry.hpp"
#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/target_tables.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

// The source's column of that name; an engine's catalogue may differ from itself in letter case.
const ColumnSchema* column_named(const TableSchema& table, const std::string& name) {
  const ColumnSchema* exact = find_by(table.columns, &ColumnSchema::name, name);
  if (exact != nullptr) return exact;
  return find_by(
      table.columns, [](const ColumnSchema& column) { return to_lower(column.name); },
      to_lower(name));
}

// --column 'NEW=OLD' is how a column is renamed.
const ColumnSchema* copied_column(const TableSchema& source, const MappedColumn& mapped) {
  if (mapped.is_plain()) return find_by(source.columns, &ColumnSchema::name, *mapped.source_name);
  const std::vector<Token> tokens = tokenize(mapped.expression);
  return tokens.size() == 1 && tokens[0].is_name() ? column_named(source, tokens[0].text) : nullptr;
}

void pair_columns(const TargetTypes& engine, const Mapping& mapping, Copy& copy) {
  for (const MappedColumn& mapped : mapping) {
    const Column* held = find_column(engine, copy.target.shape, mapped.target_name);
    const ColumnSchema* original = copied_column(copy.source, mapped);
    if (held != nullptr && mapped.is_key) copy.target.key.push_back(held->name);
    if (held == nullptr || original == nullptr) {
      if (mapped.source_name) copy.computed.push_back(*mapped.source_name);
    } else if (mapped.is_plain() || !copy.names.contains(original->name)) {
      copy.names[original->name] = held->name;
    }
  }
}

}  // namespace

std::optional<std::string> Copy::target_name(const std::string& source_column) const {
  const ColumnSchema* column = column_named(source, source_column);
  const auto found = column == nullptr ? names.end() : names.find(column->name);
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

Strings Copy::target_names(const Strings& source_columns) const {
  return map_to(source_columns,
                [this](const std::string& name) { return target_name(name).value_or(""); });
}

std::string Copy::why_not_copied(const Strings& source_columns) const {
  for (const std::string& name : source_columns) {
    if (target_name(name)) continue;
    return fmt::format("the column {} of {} is {}", spell(name), to_string(member.source),
                       contains(computed, name) ? "mapped by an expression" : "not replicated");
  }
  return "";
}

Strings Copy::mentioned_in(const std::string& sql) const {
  Strings mentioned = map_to(source.columns, &ColumnSchema::name);
  std::erase_if(mentioned, [&sql](const std::string& name) { return !mentions(sql, name); });
  return mentioned;
}

std::string reason_to_pass_over(const Member& member) {
  if (member.state == MemberState::Parked) return "it is parked; resume it first";
  if (member.state == MemberState::Dropped) return "its source was dropped";
  if (!member.kind->is_plain()) return "it is no plain copy, but " + member.kind->flags();
  if (!member.view_tables.empty()) return "its source is a view";
  if (member.target_filter) return "it shares its table with other sources";
  if (member.change_filter) return "it takes only some changes, so its rows are not the source's";
  return "";
}

std::optional<Copy> read_copy(SchemaReader& source, Target& target, const std::string& set_name,
                              const Member& member) {
  std::optional<TableSchema> original = source.read(member.source);
  if (!original) return std::nullopt;
  Copy copy{member, std::move(*original), {require_target_table(target, member.target)}};
  copy.target.schema = schema_reader(*target.connection)->read(member.target).value();
  copy.target.created = member.created_target;
  pair_columns(target.types, live_columns(target.control.mapping(set_name, member.id())), copy);
  return copy;
}

}  // namespace synchpoint::apply
