#include "common/engines/mariadb/cascades.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::capture {
namespace {

bool acts(const std::string& rule) { return rule == "CASCADE" || rule.starts_with("SET"); }

bool is_versioned(Server& server, const TableName& table) {
  return server.is_mariadb() &&
         server.connection().query_flag(
             "SELECT count(*) > 0 FROM information_schema.tables WHERE table_schema = ? AND "
             "table_name = ? AND table_type = 'SYSTEM VERSIONED'",
             {table.schema.empty() ? server.database() : table.schema, table.table});
}

}  // namespace

std::vector<TableName> parents_of(const std::vector<Cascade>& cascades) {
  std::vector<TableName> parents = map_to(cascades, &Cascade::parent);
  parents.erase(std::unique(parents.begin(), parents.end()), parents.end());
  return parents;
}

std::optional<std::string> unreadable_parent(Server& server, const std::vector<Cascade>& cascades) {
  Connection& source = server.connection();
  for (const TableName& parent : parents_of(cascades)) {
    if (parent.schema.empty() ||
        source.query_flag("SELECT count(*) > 0 FROM information_schema.tables WHERE table_schema = "
                          "? AND table_name = ?",
                          {parent.schema, parent.table}))
      continue;
    return fmt::format(
        "has a foreign key that cascades from {}, which Capture's user cannot see, nor what "
        "cascades to that in turn. Run: GRANT SELECT ON {}.{} TO that user; or drop the key if the "
        "table is gone.",
        to_string(parent), enquote(parent.schema, '`'), enquote(parent.table, '`'));
  }
  return std::nullopt;
}

const std::vector<ForeignKeyGraph::Edge>& ForeignKeyGraph::edges_in(const std::string& schema) {
  if (const auto known = edges_.find(schema); known != edges_.end()) return known->second;
  const std::string& database = schema.empty() ? server_.database() : schema;
  std::vector<Edge> edges;
  for (const Row row : server_.connection().query(embedded_sql("mariadb/foreign_key_columns.sql"),
                                                  {database, database})) {
    Fields fields(row);
    const bool is_first = fields.flag();
    const Edge edge{{schema, fields.text()},
                    server_.own_name(fields.table_name()),
                    fields.text(),
                    fields.text()};
    if (is_first || edges.empty()) {
      edges.push_back(edge);
      edges.back().parent_is_versioned = acts(edge.on_delete) && is_versioned(server_, edge.parent);
    }
    edges.back().columns.push_back(to_lower(fields.text()));
    edges.back().parent_columns.push_back(to_lower(fields.text()));
  }
  return edges_[schema] = std::move(edges);
}

void ForeignKeyGraph::add_causes(const TableName& table, const Cascade* effect,
                                 std::vector<Cascade>& found) {
  const auto add = [&found](Cascade cause) {
    if (!contains(found, cause)) found.push_back(std::move(cause));
  };
  for (const Edge& edge : edges_in(table.schema)) {
    if (edge.child != table) continue;
    const bool deletes_count = effect == nullptr || effect->columns.empty();
    const bool updates_count = effect == nullptr || any_of(effect->columns, [&edge](auto& name) {
                                 return contains(edge.columns, name);
                               });
    if (acts(edge.on_delete) && (edge.on_delete == "CASCADE" ? deletes_count : updates_count)) {
      add({edge.parent});
      // Its deletes are logged as updates of this column. If it has another name, any update
      // counts.
      if (edge.parent_is_versioned) add({edge.parent, {"row_end"}});
    }
    if (acts(edge.on_update) && updates_count) add({edge.parent, edge.parent_columns});
  }
}

std::vector<Cascade> ForeignKeyGraph::cascades_into(const TableName& table) {
  std::vector<Cascade> found;
  add_causes(table, nullptr, found);
  for (size_t next = 0; next < found.size(); ++next) {
    const Cascade effect = found[next];
    add_causes(effect.parent, &effect, found);
  }
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace synchpoint::capture
