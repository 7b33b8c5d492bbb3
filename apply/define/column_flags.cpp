#include "apply/define/column_flags.hpp"

#include "apply/member/expression.hpp"
#include "apply/member/mapping.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

void exclude_column(Source& source, const std::string& typed, std::vector<MemberPlan>& plans) {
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
  if (contains(plan.registration.key(), *name)) {
    throw UsageError("{} is in the key of {}, so it cannot be left out", spell(*name),
                     to_string(table));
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

// Splits NAME=EXPRESSION at the first '=' outside quotes.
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

void set_column(Source& source, const std::string& typed, MemberPlan& plan) {
  const auto [typed_name, expression] = parse_column_flag(typed);
  const Mapping defaults = default_mapping(plan.member, plan.registration);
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
  if (mapped->dropped) *mapped = {.target_name = name};
  mapped->expression = expression;
  examine_expression(source, plan.registration, *mapped);
}

}  // namespace

void apply_column_flags(Source& source, const TableRequest& request,
                        std::vector<MemberPlan>& plans) {
  for (const std::string& typed : request.excluded_columns) exclude_column(source, typed, plans);
  for (const std::string& typed : request.columns) set_column(source, typed, plans.front());
  for (MemberPlan& plan : plans) {
    if (request.filter) {
      examine_filter(source, plan.registration, *request.filter);
      plan.refiltered = std::exchange(plan.member.filter, request.filter) != request.filter;
    }
    if (plan.mapping.empty())
      throw UsageError("no column of {} is left", to_string(plan.registration.source));
  }
}

}  // namespace synchpoint::apply
