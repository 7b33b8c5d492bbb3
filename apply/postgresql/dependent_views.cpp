#include "apply/postgresql/dependent_views.hpp"

#include <optional>
#include <string>
#include <vector>

#include "common/db/dialect.hpp"
#include "common/db/values.hpp"
#include "common/embedded_sql.hpp"
#include "common/ranges.hpp"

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

}  // namespace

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

}  // namespace synchpoint::apply
