#include "apply/replica/master_table.hpp"

#include "apply/engines/registry.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/model/member_error.hpp"
#include "apply/set/endpoints.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

std::vector<MasterTable::Parent> read_parents(Connection& master, const TableName& table,
                                              const Mapping& mapping) {
  std::vector<MasterTable::Parent> parents;
  for (const Reference& reference :
       schema_reader(master)->read(table).value_or(TableSchema()).references) {
    MasterTable::Parent parent{reference.parent, reference.parent_columns};
    for (const std::string& name : reference.columns) {
      if (const MappedColumn* mapped = find_by(mapping, &MappedColumn::source_name, name))
        parent.columns.push_back(mapped - mapping.data());
    }
    if (parent.columns.size() == reference.columns.size()) parents.push_back(std::move(parent));
  }
  return parents;
}

Columns additive_columns(const MasterTable& table, const Member& member, const Mapping& mapping) {
  if (member.resolver.kind != Resolver::Kind::Additive) return {};
  Columns numbers;
  for (size_t index = table.layout.key_width; index < mapping.size(); ++index) {
    const TypeKind kind = mapping[index].type.kind;
    const bool is_number =
        kind == TypeKind::Integer || kind == TypeKind::Decimal || kind == TypeKind::Float;
    if (is_number && !table.refers_by(index) && !table.layout.columns[index].column.generation)
      numbers.push_back(index);
  }
  if (!member.resolver.argument) {
    throw MemberError(member.target,
                      "its resolver additive names no columns. Subscribe it again with those that "
                      "count, as in --resolver additive:stock.");
  }
  const Strings names =
      map_to(numbers, [&table](size_t index) { return table.layout.columns[index].column.name; });
  return map_to(parse_names(*member.resolver.argument, ','), [&](const TypedName& typed) {
    if (const std::string* name = resolve_name(typed, names)) return numbers[name - names.data()];
    throw MemberError(member.target,
                      fmt::format("--resolver additive takes numeric columns outside its keys, and "
                                  "{} is none.{} Subscribe it with other columns.",
                                  typed.text, suggestion(typed.text, names)));
  });
}

// Only SQLite tags values, and only another SQLite file can take them so.
std::string without_tag(const TaggedValue& tagged, std::string_view text,
                        const ColumnType& master) {
  if (master.kind == TypeKind::Binary)
    return tagged.is_number() ? std::string(text) : "\\x" + to_lower(tagged.payload);
  // A double that stands for a decimal has 15 digits of that; the rest come from arithmetic.
  std::string rounded;
  if (master.kind == TypeKind::Decimal && tagged.storage == TaggedValue::Class::Real)
    text = rounded = fmt::format("\xFFr{:.15g}", tagged.real());
  const TypeKind meant = master.kind == TypeKind::Boolean ? TypeKind::Integer : master.kind;
  std::string buffer;
  return std::string(
      settle_foreign({.foreign = ValueRule::Foreign{meant, TypeKind::Text}}, text, buffer).value());
}

bool is_single(const ColumnType& type) { return type.kind == TypeKind::Float && type.size == 4; }

std::string_view as_truth(std::string_view text) {
  return text == "1" ? "t" : text == "0" ? "f" : text;
}

std::string_view as_digit(std::string_view text) {
  return text == "t" ? "1" : text == "f" ? "0" : text;
}

}  // namespace

std::optional<MasterTable> describe_master(const Source& source, Target& master,
                                           const Member& member, const Registration& registration,
                                           const Mapping& mapping) {
  MasterTable table{{.filter = member.filter, .refuses_skips = true}};
  // Its last changes are still downloaded.
  if (registration.state == RegistrationState::Dropped) return table;
  Connection& connection = *master.connection;
  TableEnd::Layout& layout = table.layout;
  layout.table = connection.describe(registration.source).value_or(TableShape());
  // Capture and the member may both be behind it.
  const TableShape as_source =
      connection.describe_source(registration.source).value_or(TableShape());
  for (const MappedColumn& mapped : mapping) {
    const Column* column = layout.table.column(mapped.source_name.value());
    if (column == nullptr) return std::nullopt;
    const Column* present = as_source.column(column->name);
    if (contains(member.transition.added, mapped.target_name))
      layout.added.push_back(layout.columns.size());
    if (contains(member.transition.retyped, mapped.target_name) ||
        (present != nullptr && !present->type.is_declared_as(mapped.type)))
      table.retyped.push_back(layout.columns.size());
    layout.columns.push_back({*column, master_rule(master.types, mapped.type, *column)});
    layout.selected.push_back(source.engine->as_text(
        quote(column->name), live_column_named(registration, column->name)->type));
    layout.key_width += mapped.is_key ? 1 : 0;
  }
  table.parents = read_parents(connection, registration.source, mapping);
  table.additive = additive_columns(table, member, mapping);
  return table;
}

void add_in_master_form(Field value, const ColumnType& replica, const ColumnType& master,
                        RowBatch& out) {
  const bool master_tags = master.system().is_loose;
  if (!value || (replica.origin == master.origin && replica.kind == master.kind))
    return out.add(value);
  std::string_view text = *value;
  std::string plain;
  if (const auto tagged = TaggedValue::of(text)) text = plain = without_tag(*tagged, text, master);

  if (master.kind == TypeKind::Boolean) return out.add(as_truth(text));
  if (replica.kind == TypeKind::Boolean) return out.add(as_digit(text));
  if (master.kind == TypeKind::Instant && text.ends_with("+00:00")) text.remove_suffix(3);
  if (replica.kind == TypeKind::Instant && master.kind != TypeKind::Instant &&
      text.ends_with("+00"))
    text.remove_suffix(3);
  // MariaDB reads a FLOAT's digits as a double first, and the shortest ones of the largest are too
  // large.
  if (const auto single =
          is_single(replica) && is_single(master) ? parse_float(text) : std::nullopt)
    return out.add(fmt::format("{}", static_cast<double>(*single)));
  // SQLite's own reading of digits can be off in the last bit.
  if (master_tags && master.kind == TypeKind::Float && replica.kind == TypeKind::Float)
    out.buffer().append("\xFFr");
  out.add(text);
}

ValueRule master_rule(TargetTypes& master, const ColumnType& type, const Column& column) {
  ValueRule rule = master.rule_for(type, column).value_or(ValueRule());
  if (!master.has_typed_columns()) return rule;
  rule.foreign = {
      .source = type.kind, .target = type.kind, .no_zero_byte = !type.system().allows_zero_byte};
  // A replica's column may be less strict, so even the master's own type limits its values.
  if (column.type.kind == TypeKind::Integer && !rule.range && rule.binding == Binding::Integer &&
      type.kind == TypeKind::Integer)
    rule.range = integer_range(sizeof(int64_t));
  return rule;
}

}  // namespace synchpoint::apply
