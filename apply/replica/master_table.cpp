#include "apply/replica/master_table.hpp"

#include "apply/engines/registry.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/model/member_error.hpp"
#include "apply/replica/master_form.hpp"
#include "apply/set/endpoints.hpp"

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
  if (!member.resolver.argument) return numbers;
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

}  // namespace synchpoint::apply
