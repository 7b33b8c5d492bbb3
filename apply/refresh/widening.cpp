#include "apply/refresh/widening.hpp"

#include "apply/mapping/pending_change.hpp"
#include "apply/mapping/target_alteration.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/refresh/stage.hpp"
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
  Transaction transaction(*target.connection);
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
  Transaction transaction(*target.connection);
  target.control.save_member(set_name, member);
  transaction.commit();
  return true;
}

}  // namespace

void widen_table(Source& source, Target& target, const std::string& set_name,
                 const Outgrown& outgrown) {
  const auto lock = target.await_set(set_name);
  const TableShape table = require_target_table(target, outgrown.member().target);
  if (!outgrown.text_column()) return widen_key(target, table);
  const MappedColumn& mapped = outgrown.text_column().value();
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
