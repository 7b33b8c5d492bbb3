#include "apply/subscribe/column_flags.hpp"

#include "apply/mapping/expression.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/subscribe/key_flags.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

void exclude_column(Source& source, const std::string& typed, bool has_other_key,
                    std::vector<MemberPlan>& plans) {
  std::vector<TypedName> parts = parse_names(typed, '.');
  if (parts.size() < 2) throw UsageError("--exclude-column takes TABLE.COLUMN, not '{}'", typed);
  const TypedName column = parts.back();
  parts.pop_back();
  const auto source_of = [](const MemberPlan& plan) { return plan.registration.source; };
  const TableName table =
      TableFinder(map_to(plans, source_of), source.engine->search_path())
          .require(join(parts, ".",
                        [](const TypedName& part) {
                          return part.quoted ? quote(part.text) : part.text;
                        }),
                   "selected table", "--exclude-column is for the tables of the same command.");
  MemberPlan& plan = *find_by(plans, source_of, table);
  const Strings names = map_to(plan.registration.columns, &RegisteredColumn::name);
  const std::string* name = resolve_name(column, names);
  if (name == nullptr) {
    throw UsageError("{} has no column {}.{}", to_string(table), column.text,
                     suggestion(column.text, map_to(names, spell)));
  }
  if (contains(plan.registration.key(), *name) && !has_other_key &&
      plan.member.key_origin == KeyOrigin::Source) {
    throw UsageError("{} is in the key of {}, so it cannot be left out, unless --key names another",
                     spell(*name), to_string(table));
  }
  std::erase_if(plan.mapping,
                [name](const MappedColumn& mapped) { return mapped.source_name == *name; });
  std::vector<ExcludedColumn>& excluded = plan.member.excluded_columns;
  for (const RegisteredColumn& registered : plan.registration.columns) {
    if (registered.name == *name && !registered.retired() &&
        find_by(excluded, &ExcludedColumn::id, registered.id) == nullptr)
      excluded.push_back({registered.id, *name});
  }
}

void set_column(const std::string& typed, MemberPlan& plan) {
  const auto [typed_name, expression] = parse_column_flag(typed);
  const Mapping defaults =
      plan.member.kind->groups_rows() ? Mapping() : default_mapping(plan.member, plan.registration);
  Strings known = map_to(plan.mapping, &MappedColumn::target_name);
  for (const MappedColumn& mapped : defaults) known.push_back(mapped.target_name);
  const std::string* known_name = resolve_name(typed_name, known);
  const std::string name = known_name != nullptr ? *known_name : typed_name.folded();

  MappedColumn* mapped = find_by(plan.mapping, &MappedColumn::target_name, name);
  if (mapped == nullptr) {
    const MappedColumn* original = find_by(defaults, &MappedColumn::target_name, name);
    mapped = &plan.mapping.emplace_back(original != nullptr ? *original
                                                            : MappedColumn{.target_name = name});
  }
  if (plan.member.kind->is_own_column(*mapped)) {
    throw UsageError("{} fills the column {} itself. Give --column another name.",
                     plan.member.kind->flags(), name);
  }
  if (mapped->dropped || mapped->before_image) *mapped = {.target_name = name};
  if (std::exchange(mapped->expression, expression) == expression) return;
  const MappedColumn* original = find_by(defaults, &MappedColumn::column_id, mapped->column_id);
  mapped->type = mapped->is_plain() && original != nullptr ? original->type : ColumnType();
  mapped->comparable = true;
}

}  // namespace

std::pair<TypedName, std::string> parse_column_flag(const std::string& typed) {
  bool quoted = false;
  const auto equals = std::find_if(typed.begin(), typed.end(), [&quoted](char c) {
    quoted = quoted != (c == '"');
    return c == '=' && !quoted;
  });
  const std::string expression(equals == typed.end() ? ""
                                                     : trim(std::string(equals + 1, typed.end())));
  if (expression.empty()) throw UsageError("--column takes NAME=EXPRESSION, not '{}'", typed);
  return {parse_names(std::string(typed.begin(), equals), '\0').front(), expression};
}

void apply_column_flags(Source& source, const TableRequest& request, const KindRequest& kind,
                        std::vector<MemberPlan>& plans) {
  for (const std::string& typed : request.excluded_columns)
    exclude_column(source, typed, kind.key.has_value(), plans);
  for (const std::string& typed : request.columns) set_column(typed, plans.front());
  for (MemberPlan& plan : plans) {
    Member& member = plan.member;
    for (const auto& [stored, given] : {std::pair{&member.filter, &request.filter},
                                        {&member.change_filter, &kind.change_filter},
                                        {&member.target_filter, &kind.target_filter}}) {
      if (*given && std::exchange(*stored, *given) != *given) plan.refiltered = true;
    }
    if (kind.uow_columns) add_uow_columns(plan.mapping);
    if (kind.group_by) choose_groups(*kind.group_by, plan);
    if (kind.key) choose_key(source, *kind.key, plan);
    examine_filters(source, plan.registration, member);
    examine_expressions(source, plan.registration, member, plan.mapping);
    if (plan.mapping.empty())
      throw UsageError("no column of {} is left", to_string(plan.registration.source));
  }
}

}  // namespace synchpoint::apply
