#include "apply/engines/postgresql/type_rename.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

std::string element_of(const std::string& declaration) {
  return declaration.ends_with("[]") ? declaration.substr(0, declaration.size() - 2) : declaration;
}

void rename(Connection& target, const TableName& type, const std::string& name) {
  target.execute(fmt::format("ALTER TYPE {} RENAME TO {}", quote(type), quote(name)));
}

void rename_type(Connection& target, const std::string& from, const std::string& to,
                 const std::function<void(const std::string&)>& provide_schema) {
  // Built-in types have no schema in a declaration, and only an extension's have limits.
  if (from == to || !contains(to, '.') || to.ends_with(')')) return;
  const RowBatch found =
      target.query(embedded_sql("postgresql/type_to_rename.sql"), {from, to, to});
  if (found.empty()) return;
  Fields fields(found[0]);
  const TableName old_name = fields.table_name();
  const TableName new_name = fields.table_name();
  if (const auto other = fields.optional(&Fields::text))
    rename(target, new_name, fmt::format("{}_{}", clip(new_name.table, 50), *other));
  // By way of a spare name, since either schema may have a type with the other name.
  const std::string spare = "ibmsnap_renaming";
  rename(target, old_name, spare);
  if (old_name.schema != new_name.schema) {
    provide_schema(new_name.schema);
    target.execute(fmt::format("ALTER TYPE {} SET SCHEMA {}",
                               quote(TableName{old_name.schema, spare}), quote(new_name.schema)));
  }
  rename(target, {new_name.schema, spare}, new_name.table);
  log::info("renamed the type {} to {}", to_string(old_name), to_string(new_name));
}

}  // namespace

void rename_types(Connection& target, const ColumnType& own, const ColumnType& renamed,
                  const std::function<void(const std::string&)>& provide_schema) {
  if (own.declaration.ends_with("[]") != renamed.declaration.ends_with("[]")) return;
  rename_type(target, element_of(own.declaration), element_of(renamed.declaration), provide_schema);
  const bool is_domain = own.base != own.declaration && !own.declaration.ends_with("[]");
  if (is_domain && !own.built_in) rename_type(target, own.base, renamed.base, provide_schema);
}

}  // namespace synchpoint::apply
