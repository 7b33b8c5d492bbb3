#include "apply/define/caveats.hpp"

#include <map>

#include "apply/member/bound_member.hpp"
#include "apply/member/mapping.hpp"
#include "apply/member/target_ddl.hpp"

namespace synchpoint::apply {
namespace {

// Calls `visit` with each mapped column, its target column and the rule between them.
template <typename Visit>
void for_each_rule(TargetEngine& engine, const TableShape& table, const Mapping& mapping,
                   Visit visit) {
  for (const MappedColumn& mapped : live_columns(mapping)) {
    const Column* column = find_column(engine, table, mapped.target_name);
    if (column == nullptr) continue;
    if (const auto rule = engine.rule_for(mapped.type, *column)) visit(mapped, *column, *rule);
  }
}

}  // namespace

void note_time_spelling(Target& target, MemberPlan& plan) {
  if (!plan.is_new() || plan.member.created_target || plan.member.target_filter) return;
  const TableShape table = require_target_table(target, plan.member.target);
  Strings has_offset;
  for_each_rule(*target.engine, table, plan.mapping,
                [&](const MappedColumn& /*mapped*/, const Column& column, const ValueRule& rule) {
                  if (rule.form == ValueRule::Form::FullZone)
                    has_offset.push_back(quote(column.name) + " LIKE '%+00:00'");
                });
  plan.member.omits_offsets =
      has_offset.empty() || !holds_rows(target, table, join(has_offset, " OR "));
}

void warn_of_caveats(Target& target, MemberPlan& plan) {
  if (!plan.is_new() && !plan.remapped()) return;
  const Member& member = plan.member;
  std::map<std::string_view, Strings> columns_by_caveat;
  const auto note = [&](const MappedColumn& mapped, const Column& column, const ValueRule& rule) {
    const bool is_mended = member.omits_offsets && rule.form == ValueRule::Form::FullZone;
    if (rule.caveat.empty() || is_mended || is_own_to_kind(member, mapped)) return;
    columns_by_caveat[rule.caveat].push_back(fmt::format("{}.{} ({})", to_string(member.target),
                                                         spell(column.name), mapped.type.shown()));
  };
  for_each_rule(*target.engine, require_target_table(target, member.target), plan.mapping, note);
  for (const auto& [caveat, columns] : columns_by_caveat) {
    plan.warnings.push_back(
        fmt::format("{} {} {}.", join(columns, ", "), columns.size() == 1 ? "is" : "are", caveat));
  }
}

}  // namespace synchpoint::apply
