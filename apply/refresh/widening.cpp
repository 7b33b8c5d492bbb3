#include "apply/refresh/widening.hpp"

#include <set>
#include "apply/mapping/pending_change.hpp"
#include "apply/mapping/target_alteration.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/read/give_way.hpp"
#include "apply/read/source_queries.hpp"
#include "apply/refresh/stage.hpp"
#include "common/base/log.hpp"
#include "common/db/common_types.hpp"

namespace synchpoint::apply {
namespace {

void widen_key(Target& target, const TableShape& table) {
  const auto error = attempt_ddl(target, [&] { target.ddl.widen_key(table); });
  const auto declarations = [](const TableShape& shape) {
    return map_to(shape.columns, [](auto& column) { return column.type.declaration; });
  };
  if (error || declarations(require_target_table(target, table.name)) == declarations(table)) {
    throw MemberError(
        table.name,
        fmt::format("a key is longer than its index allows, and Apply cannot widen it{}. Drop the "
                    "foreign keys that refer to it, or subscribe with a shorter --key.",
                    error ? fmt::format(" ({})", error->what()) : ""));
  }
  log::info("altered {}: its key may now be of any length", to_string(table.name));
}

// Once the column has text, readers may count on its type.
bool has_text(Source& source, Target& target, const Member& member, const TableShape& table,
              const MappedColumn& mapped) {
  const Column* column = find_column(target.types, table, mapped.target_name);
  return column != nullptr && holds_rows(target, table, quote(column->name) + " IS NOT NULL") &&
         (!mapped.is_plain() ||
          source.engine->holds_text(member.source, mapped.source_name.value()));
}

bool make_binary(Target& target, const TableShape& table, const MappedColumn& mapped) {
  const Column* column = find_column(target.types, table, mapped.target_name);
  if (column == nullptr || column->type.kind != TypeKind::Text) return false;
  const std::string declaration =
      target.types.declare({{column->name, common_type(TypeKind::Binary), mapped.is_key}}).at(0);
  Transaction transaction(target.store());
  if (attempt_ddl(target, [&] { target.ddl.retype_column(table, *column, declaration); }))
    return false;
  transaction.commit();
  return true;
}

// For a table that is altered together with its refresh, and may not have the column until then.
bool make_binary_with_refresh(Target& target, const std::string& set_name, Member member,
                              const MappedColumn& mapped) {
  PendingChange change = pending_change_of(member).value();
  if (contains(change.update.binary_columns, mapped.target_name)) return false;
  change.update.binary_columns.push_back(mapped.target_name);
  member.pending_change = to_json(change);
  Transaction transaction(target.store());
  target.control.save_member(set_name, member);
  transaction.commit();
  return true;
}

// The source's columns that hold a value which their familiar types cannot.
std::set<std::string> find_misfits(Source& source, Target& target, const std::string& set_name,
                                   const Member& member) {
  const auto original = source.engine->describe(member.source);
  const auto table = target.connection->describe(member.target);
  if (!original || !table) return {};
  std::vector<ValueRule> rules;
  Select select{.from = source.engine->own_rows(*original)};
  if (member.filter) select = narrowed(select, *member.filter);
  Mapping mapping;
  for (const MappedColumn& mapped : live_columns(target.control.mapping(set_name, member.id()))) {
    const Column* column = find_column(target.types, *table, mapped.target_name);
    if (!mapped.has_familiar_type() || column == nullptr ||
        original->column(mapped.source_name.value()) == nullptr)
      continue;
    const auto written = written_column(target.types, member, mapped, *column);
    if (!written || (written->rule.syntax.kind == Syntax::Kind::Any && !written->rule.element &&
                     !mapped.type.system().is_loose))
      continue;
    mapping.push_back(mapped);
    rules.push_back(written->rule);
    select.columns.push_back(source.engine->as_text(quote(*mapped.source_name), mapped.type));
  }
  if (mapping.empty()) return {};
  std::set<std::string> misfits;
  const GiveWay give_way(source, {member.source});
  const Transaction snapshot(*source.connection, Access::Snapshot);
  const auto rows = source.connection->stream(select);
  std::string buffer;
  for (RowBatch batch; rows->next(batch); throw_if_stop_requested()) {
    for (const Row row : batch) {
      for (size_t index = 0; index < rules.size(); ++index) {
        const ValueRule& rule = rules[index];
        const Field value = rule.settled(row[index], buffer);
        if (outgrows_familiar_type(mapping[index], value) && rule.objection(value))
          misfits.insert(mapping[index].source_name.value());
      }
    }
  }
  return misfits;
}

// Whether the source's text cannot be had back from the column's values.
bool has_lost_spelling(Target& target, const Member& member, const MappedColumn& mapped) {
  const TableShape table = require_target_table(target, member.target);
  const Column* column = find_column(target.types, table, mapped.target_name);
  return column == nullptr || column->type.kind == TypeKind::DateTime || table.versioning ||
         (column->type.base.ends_with("jsonb") && mapped.type.kind != TypeKind::Text);
}

// The tables that are yet to be copied are searched too, so that their copy need not begin anew for
// each such column. The next cycle gives the columns their other types.
void give_up_familiar_types(Source& source, Target& target, const std::string& set_name,
                            const Outgrown& outgrown) {
  for (Member& member : target.control.members(set_name)) {
    const bool is_it = member.id() == outgrown.member();
    if (!is_it && !member.wants_reload()) continue;
    std::set<std::string> misfits;
    if (member.wants_reload() && !member.pending_change)
      misfits = find_misfits(source, target, set_name, member);
    if (is_it) misfits.insert(outgrown.column().source_name.value());
    if (misfits.empty()) continue;
    Stage(target, set_name, member.id()).drop();
    member.outgrown_columns.insert(member.outgrown_columns.end(), misfits.begin(), misfits.end());
    member.shape_level = kNoShapeLevel;
    if (is_it && has_lost_spelling(target, member, outgrown.column())) life::require_reload(member);
    Transaction transaction(target.store());
    target.control.save_member(set_name, member);
    transaction.commit();
    log::warning("{}: {} will have a wider type, for a value that the source has",
                 to_string(member.target), join(misfits, " and ", spell));
  }
}

}  // namespace

void widen_table(Source& source, Target& target, const std::string& set_name,
                 const Outgrown& outgrown) {
  const auto lock = target.await_set(set_name);
  const TableShape table = require_target_table(target, outgrown.member().target);
  if (outgrown.limit() == Outgrown::Limit::KeyLength) return widen_key(target, table);
  if (outgrown.limit() == Outgrown::Limit::FamiliarType)
    return give_up_familiar_types(source, target, set_name, outgrown);
  const MappedColumn& mapped = outgrown.column();
  const std::vector<Member> members = target.control.members(set_name);
  const Member* member = find_by(members, &Member::id, outgrown.member());
  if (member == nullptr || has_text(source, target, *member, table, mapped))
    throw MemberError(outgrown);
  // A stage has the old type. It goes first, so that no crash leaves it beside the new one.
  Stage(target, set_name, outgrown.member()).drop();
  if (member->pending_change ? !make_binary_with_refresh(target, set_name, *member, mapped)
                             : !make_binary(target, table, mapped))
    throw MemberError(outgrown);
  log::warning("{}: column {} is made binary, since the source has bytes in it that are no text",
               to_string(table.name), spell(mapped.target_name));
}

}  // namespace synchpoint::apply
