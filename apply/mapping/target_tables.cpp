#include "apply/mapping/target_tables.hpp"

#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/mapping/target_alteration.hpp"
#include "apply/model/common_types.hpp"
#include "apply/model/facts.hpp"
#include "apply/model/member_error.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

// In the order of the source's key, as far as it is that.
Strings key_of(Mapping mapping, const Registration& registration) {
  std::erase_if(mapping, std::not_fn(&MappedColumn::is_key));
  const auto position = [&registration](const MappedColumn& mapped) {
    const RegisteredColumn* registered = source_column(registration, mapped);
    return registered != nullptr ? registered->key_position : 0;
  };
  std::stable_sort(mapping.begin(), mapping.end(),
                   [&](auto& a, auto& b) { return position(a) < position(b); });
  return map_to(mapping, &MappedColumn::target_name);
}

// So that one row's life is found at once.
void index_history(const Source& source, Target& target, const Member& member,
                   const Mapping& mapping) {
  constexpr int64_t kLongestIndexed = 600;  // characters, which fit any engine's index
  Strings key;
  Strings old_key;
  int64_t characters = 0;
  for (const MappedColumn& mapped : mapping) {
    if (!mapped.is_key) continue;
    key.push_back(mapped.target_name);
    if (const MappedColumn* image = before_image_of(mapped, mapping))
      old_key.push_back(image->target_name);
    if (is_string(mapped.type.kind)) characters += mapped.type.size.value_or(kLongestIndexed + 1);
  }
  // PostgreSQL refuses a row that is too long for an index. Only its own keys never are.
  const bool may_be_refused =
      characters > kLongestIndexed && target.types.has_user_types() &&
      (!are_alike(source, target) || member.key_origin == KeyOrigin::Assumed);
  if (key.empty() || may_be_refused) return;
  if (old_key.size() != key.size()) old_key.clear();
  const TableShape table = require_target_table(target, member.target);
  if (const auto error =
          attempt_ddl(target, [&] { target.ddl.index_history(table, key, old_key); }))
    log::warning("the key of {} has no index: {}", to_string(member.target), error->what());
}

}  // namespace

std::vector<NewColumn> new_columns(const TargetKind& kind, const Mapping& mapping) {
  return map_to(mapping, [&kind](const MappedColumn& mapped) { return kind.new_column(mapped); });
}

std::vector<TypeDefinition> needed_types(Source& source, const TableName& table,
                                         const Mapping& mapping) {
  Strings names;
  for (const MappedColumn& mapped : live_columns(mapping)) {
    const bool is_bare = mapped.type.built_in && !contains(mapped.type.declaration, '.') &&
                         mapped.type.collation.empty();
    if (mapped.source_name && !is_bare) names.push_back(*mapped.source_name);
  }
  const auto shape = names.empty() ? std::nullopt : source.engine->describe(table);
  if (!shape) return {};
  std::vector<int> column_ids;
  for (const Column& column : shape->columns) {
    if (contains(names, column.name)) column_ids.push_back(column.id);
  }
  return source.engine->type_definitions(table, column_ids);
}

void introduce_source(Source& source, Target& target) {
  if (are_alike(source, target)) target.types.meet_source(*source.engine);
}

void provide_types(Source& source, Target& target, const Member& member, const Mapping& mapping) {
  if (!are_alike(source, target)) return;
  introduce_source(source, target);
  target.ddl.provide_types(needed_types(source, member.source, mapping));
}

std::string create_table_statement(
    const TableName& name, const TargetKind& kind, const Mapping& mapping,
    const Registration& registration, const TableShape* source,
    const std::function<Strings(const std::vector<NewColumn>&)>& declare,
    std::string_view spare_key) {
  const Mapping live = live_columns(mapping);
  std::vector<NewColumn> columns = new_columns(kind, live);
  const Strings key = kind.appends() ? Strings() : key_of(live, registration);
  for (size_t index = 0; index < live.size() && kind.deletes_rows(); ++index) {
    const Column* column = source != nullptr && live[index].is_plain()
                               ? source->column(*live[index].source_name)
                               : nullptr;
    columns[index].numbered = column != nullptr && column->sequence && !column->nullable;
  }

  Strings definitions = with_chosen_types(columns, declare(columns));
  for (size_t index = 0; index < columns.size(); ++index) {
    definitions[index] = fmt::format("{} {}{}", quote(columns[index].name), definitions[index],
                                     columns[index].is_key ? " NOT NULL" : "");
  }
  if (!key.empty()) definitions.push_back("PRIMARY KEY (" + quote_list(key) + ")");
  if (key.empty() && !spare_key.empty()) definitions.emplace_back(spare_key);
  return fmt::format("CREATE TABLE {} (\n  {}\n)", quote(name), join(definitions, ",\n  "));
}

TableDesign design_of(Target& target, const Member& member, const Mapping& mapping,
                      const Registration& registration) {
  const Mapping live = live_columns(mapping);
  const std::vector<NewColumn> columns = new_columns(*member.kind, live);
  return {map_to(columns, &NewColumn::name),
          with_chosen_types(columns, target.types.declare(columns)),
          member.kind->appends() ? Strings() : key_of(live, registration), member.layout};
}

bool awaits_rebuild(const Target& target, const Member& member) {
  return target.versions != nullptr && member.is_rebuilt_by_refresh() &&
         (member.wants_reload() || member.state == MemberState::Staged ||
          (member.refresh_only && !member.has_pending_repair()));
}

void create_target_table(Source& source, Target& target, const Member& member,
                         const Mapping& mapping, const Registration& registration) {
  if (target.versions != nullptr)
    return target.versions->create_table(member.target,
                                         design_of(target, member, mapping, registration));
  const auto original = registration.ccd || member.target_filter
                            ? std::nullopt
                            : source.engine->describe(member.source);
  if (target.types.can(Ability::DefineTables)) {
    target.ddl.create_schema(member.target.schema);
    provide_types(source, target, member, mapping);
    target.ddl.require_collations(member.target, new_columns(*member.kind, live_columns(mapping)));
  }
  const std::string create = create_table_statement(
      member.target, *member.kind, mapping, registration, original ? &*original : nullptr,
      [&target](const std::vector<NewColumn>& columns) { return target.types.declare(columns); },
      target.ddl.spare_key());
  if (!target.types.can(Ability::DefineTables)) {
    throw MemberError(
        member.target,
        fmt::format("it is missing, and a target that gets only standard SQL must have its tables "
                    "already. If it has another name or letter case, give that with --into. "
                    "Otherwise create it, starting from: {}",
                    join(split(create, '\n'), " ", trim)));
  }
  target.connection->execute(create + std::string(target.ddl.table_options()));
  if (member.kind->needs_order_index(member.ccd_registration.has_value())) {
    target.connection->execute(fmt::format("CREATE INDEX ibmsnap_order_{} ON {} ({}, {})",
                                           random_token(), quote(member.target), kCommitSeq,
                                           kIntentSeq));
  }
  if (member.kind->logs_refreshes()) index_history(source, target, member, live_columns(mapping));
}

void drop_if_exists(Target& target, const TableName& table) {
  if (target.connection->table_exists(table)) target.ddl.drop_table(table);
}

TableShape require_target_table(Target& target, const TableName& name) {
  auto table = target.connection->describe(name);
  if (table) return std::move(*table);
  if (!target.types.can(Ability::DefineTables))
    throw MemberError(
        name, "it is missing at the target. Create it, and run 'synchpoint-apply refresh'.");
  throw MemberError(
      name, "it is missing at the target. 'synchpoint-apply refresh' creates and fills it again.");
}

bool holds_rows(Target& target, const TableShape& table,
                const std::optional<std::string>& condition) {
  return target.queries.holds_rows(table, condition);
}

void follow_type_renames(Target& target, const Member& member, const Mapping& before,
                         const Mapping& after) {
  if (!member.created_target || !target.types.has_user_types()) return;
  for (const MappedColumn& old : before) {
    const MappedColumn* now = find_by(after, &MappedColumn::column_id, old.column_id);
    if (!old.is_plain() || now == nullptr || !now->is_plain() || !was_renamed(old.type, now->type))
      continue;
    // Anew each time, since one rename may move another type out of the way.
    const TableShape table = require_target_table(target, member.target);
    if (const Column* column = find_column(target.types, table, old.target_name)) {
      // As new_columns() declares it, but an array by its element's name.
      const bool is_array = now->type.declaration.ends_with("[]");
      target.ddl.follow_type_rename(*column,
                                    is_array ? now->type : member.kind->stored_type(now->type));
    }
  }
}

}  // namespace synchpoint::apply
