#include "apply/engines/postgresql/column_alteration.hpp"

#include <functional>

#include "apply/engines/postgresql/user_types.hpp"
#include "apply/model/common_types.hpp"
#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

struct View {
  std::string name;                       // ready for SQL
  std::optional<std::string> definition;  // statements; empty if they would lose something
  std::string grants;
};

std::vector<View> views_of(Connection& target, const TableShape& table, const Column& column) {
  return map_to(target.query(embedded_sql("postgresql/dependent_views.sql"),
                             {quote(table.name), column.name}),
                [](Row row) {
                  Fields fields(row);
                  return View{fields.text(), fields.optional(&Fields::text), fields.text()};
                });
}

// One statement that holds several, whatever they have in their strings.
void run_all(Connection& target, const std::string& statements) {
  target.execute("DO " + target.dialect().literal("BEGIN " + statements + " END"));
}

// Default privileges may have given the new view more than the old one had.
void revoke_all(Connection& target, const std::string& view) {
  const Strings holders = target.query_column(
      "SELECT DISTINCT CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS "
      "text) END FROM pg_class, aclexplode(COALESCE(relacl, acldefault('r', relowner))) "
      "WHERE oid = to_regclass(?)",
      {view});
  target.execute(fmt::format("REVOKE ALL ON {} FROM {}", view, join(holders, ", ")));
}

// PostgreSQL will not retype a column that a view reads. This drops such views, calls `alter`, and
// makes them again with their owners, options, grants and comments, in the caller's transaction.
// If one has more than that, all stay, and the server's refusal names one.
void keeping_views(Connection& target, const TableShape& table, const Column& column,
                   const std::function<void()>& alter) {
  const std::vector<View> views = views_of(target, table, column);
  if (views.empty() || any_of(views, [](const View& view) { return !view.definition; }))
    return alter();
  target.execute("DROP VIEW " + join(views, ", ", &View::name));
  alter();
  for (const View& view : views) {
    run_all(target, view.definition.value_or(""));
    revoke_all(target, view.name);
    run_all(target, view.grants);
  }
}

// By way of its text, which for a boolean is a number only if asked for.
std::string converted_to(const std::string& type, const std::string& value, const Column& column) {
  const bool as_digit = column.type.kind == TypeKind::Boolean && is_integer_type(type);
  return fmt::format("CAST(CAST({} AS {}) AS {})", value, as_digit ? "integer" : "text", type);
}

// The server converts a default only between some types. Returns whether it could be kept.
bool converting_default(Connection& target, const TableShape& table, const Column& column,
                        const std::string& type, const std::function<void()>& retype) {
  constexpr std::string_view kDatatypeMismatch = "42804";
  try {
    Savepoint savepoint(target);
    retype();
    savepoint.keep();
    return true;
  } catch (const DatabaseError& error) {
    if (error.sqlstate() != kDatatypeMismatch) throw;
  }
  const auto expression = target.query_value(
      "SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid "
      "AND attnum = adnum WHERE adrelid = to_regclass(?) AND attname = ?",
      {quote(table.name), column.name});
  const std::string converted = converted_to(type, expression.value_or("NULL"), column);
  alter_column(target, table, column, "DROP DEFAULT");
  retype();
  try {
    Savepoint savepoint(target);
    target.query("SELECT " + converted);
    alter_column(target, table, column, "SET DEFAULT " + converted);
    savepoint.keep();
    return true;
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    return false;
  }
}

}  // namespace

bool is_integer_type(const std::string& declaration) {
  return contains(Strings{"smallint", "integer", "bigint"}, declaration);
}

void alter_column(Connection& target, const TableShape& table, const Column& column,
                  const std::string& action) {
  target.execute(fmt::format("ALTER TABLE {} ALTER COLUMN {} {}", quote(table.name),
                             quote(column.name), action));
}

bool change_type(Connection& target, const TableShape& table, const Column& column,
                 const std::string& declaration) {
  const std::string type = declaration.substr(0, declaration.find(" COLLATE "));
  // Within one base type the server converts by itself, and often need not rewrite the table.
  const auto family = [](const std::string& name) { return name.substr(0, name.find('(')); };
  const bool related = family(type) == family(column.type.declaration) ||
                       (type == "text" && column.type.kind == TypeKind::Text);
  if (!related && column.sequence && !is_integer_type(type))
    alter_column(target, table, column, "DROP IDENTITY IF EXISTS");
  std::string conversion =
      related ? "" : " USING " + converted_to(type, quote(column.name), column);
  // A cast would take backslashes for escapes.
  if (type == "bytea" && column.type.kind == TypeKind::Text)
    conversion = fmt::format(" USING convert_to({}, 'UTF8')", quote(column.name));
  // `finish` has made them for the old type.
  for (const std::string& check :
       target.query_column("SELECT conname FROM pg_constraint WHERE conrelid = to_regclass(?) AND "
                           "conkey = ARRAY[CAST(? AS smallint)] AND contype = 'c' AND conname ~ "
                           "'_(unsigned|length|labels)$'",
                           {quote(table.name), column.id})) {
    target.execute(
        fmt::format("ALTER TABLE {} DROP CONSTRAINT {}", quote(table.name), quote(check)));
  }
  const auto retype = [&] {
    keeping_views(target, table, column,
                  [&] { alter_column(target, table, column, "TYPE " + declaration + conversion); });
  };
  bool keeps_default = true;
  if (related || !column.has_default) {
    retype();
  } else {
    keeps_default = converting_default(target, table, column, type, retype);
  }
  if (is_superseded(column.type)) drop_superseded_types(target);
  return keeps_default;
}

}  // namespace synchpoint::apply
