#include "apply/refresh/widening.hpp"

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
bool make_binary(Target& target, const TableShape& table, const std::string& name) {
  const Column* column = table.column(name);
  if (column == nullptr || column->type.kind != TypeKind::Text ||
      holds_rows(target, table, quote(name) + " IS NOT NULL"))
    return false;
  const UniqueKey* key = table.identifying_key();
  const std::string declaration = target.types
                                      .declare({{name, common_type(TypeKind::Binary),
                                                 key != nullptr && contains(key->columns, name)}})
                                      .at(0);
  Transaction transaction(*target.connection);
  if (attempt_ddl(target, [&] { target.ddl.retype_column(table, *column, declaration); }))
    return false;
  transaction.commit();
  log::warning("altered {}: column {} is now {}, since the source has bytes in it that are no text",
               to_string(table.name), spell(name), declaration);
  return true;
}

}  // namespace

void widen_table(Target& target, const std::string& set_name, const Outgrown& outgrown) {
  const auto lock = target.await_set(set_name);
  const TableShape table = require_target_table(target, outgrown.member().target);
  if (!outgrown.text_column()) return widen_key(target, table);
  // A stage has the old type. It goes first, so that no crash leaves it beside the new one.
  Stage(target, set_name, outgrown.member()).drop();
  if (!make_binary(target, table, *outgrown.text_column())) throw MemberError(outgrown);
}

}  // namespace synchpoint::apply
