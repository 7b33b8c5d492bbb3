#include "common/engines/mariadb/cascades.hpp"

#include <set>
#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/mariadb/catalog.hpp"

namespace synchpoint::capture {
namespace {

using Action = CascadingKey::Action;

Action action_of(std::string_view rule) {
  const std::string words = to_lower(rule);
  if (words == "cascade") return Action::Cascade;
  if (words == "set null") return Action::SetNull;
  return words == "restrict" || words == "no action" ? Action::None : Action::Unknown;
}

// What the text of a CREATE TABLE says that one of its keys does at a "delete" or an "update".
Action action_in(const std::string& create_table, const std::string& key, std::string_view event) {
  const std::vector<Token> tokens = tokenize(create_table, {.backslash_escapes = true});
  const Token* open = find_by(
      tokens, [](const Token& token) { return token.is("("); }, true);
  if (open == nullptr) return Action::Unknown;
  const Tokens rest(open, tokens.data() + tokens.size());
  for (const Tokens part : split_at(rest.subspan(1, after_group(rest, 0) - 2), ",")) {
    if (part.size() < 3 || !part[0].is("constraint") || part[1].text != key ||
        !part[2].is("foreign"))
      continue;
    for (size_t at = 0; at + 2 < part.size(); ++at) {
      if (!part[at].is("on") || !part[at + 1].is(event)) continue;
      const bool has_two_words = part[at + 2].is("set") || part[at + 2].is("no");
      return action_of(join(part.subspan(at + 2, has_two_words ? 2 : 1), " ", &Token::text));
    }
    return Action::None;
  }
  return Action::Unknown;
}

std::string database_of(Server& server, const TableName& table) {
  return table.schema.empty() ? server.database() : table.schema;
}

bool computes_from(Server& server, const TableName& table, const Strings& columns) {
  return any_of(server.connection().query_column(
                    "SELECT generation_expression FROM information_schema.columns WHERE "
                    "table_schema = ? AND table_name = ? AND generation_expression <> ''",
                    {database_of(server, table), table.table}),
                [&columns](const std::string& expression) {
                  return expression == "ROW START" ||
                         any_of(columns, [&](auto& name) { return mentions(expression, name); });
                });
}

bool is_versioned(Server& server, const TableName& table) {
  return server.is_mariadb() &&
         server.connection().query_flag(
             "SELECT count(*) > 0 FROM information_schema.tables WHERE table_schema = ? AND "
             "table_name = ? AND table_type = 'SYSTEM VERSIONED'",
             {database_of(server, table), table.table});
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
  std::vector<bool> has_rules;
  for (const Row row : server_.connection().query(embedded_sql("mariadb/foreign_key_columns.sql"),
                                                  {database, database})) {
    Fields fields(row);
    const bool is_first = fields.flag();
    Edge edge{{{schema, fields.text()}, server_.own_name(fields.table_name())}, fields.text()};
    const auto on_delete = fields.optional(&Fields::text);
    edge.key.on_delete = action_of(on_delete.value_or(""));
    edge.key.on_update = action_of(fields.text());
    if (is_first || edges.empty()) {
      edges.push_back(std::move(edge));
      has_rules.push_back(on_delete.has_value());
    }
    edges.back().key.columns.push_back(to_lower(fields.text()));
    edges.back().key.parent_columns.push_back(to_lower(fields.text()));
  }
  for (size_t index = 0; index < edges.size(); ++index) complete(edges[index], has_rules[index]);
  std::erase_if(edges, [](const Edge& edge) {
    return edge.key.on_delete == Action::None && edge.key.on_update == Action::None;
  });
  return edges_[schema] = std::move(edges);
}

void ForeignKeyGraph::complete(Edge& edge, bool has_rules) {
  CascadingKey& key = edge.key;
  if (!has_rules) {
    const std::string definition = mariadb::table_definition(server_.connection(), key.child);
    key.on_delete = action_in(definition, edge.name, "delete");
    key.on_update = action_in(definition, edge.name, "update");
  }
  edge.parent_is_versioned = key.on_delete != Action::None && is_versioned(server_, key.parent);
  if (edge.parent_is_versioned) key.on_delete = Action::Unknown;
  const bool updates = key.on_delete == Action::SetNull || key.on_update != Action::None;
  if (!updates || !computes_from(server_, key.child, key.columns)) return;
  if (key.on_delete == Action::SetNull) key.on_delete = Action::Unknown;
  if (key.on_update != Action::None) key.on_update = Action::Unknown;
}

void ForeignKeyGraph::add_causes(const TableName& table, const Cascade* effect,
                                 std::vector<Cascade>& found) {
  const auto add = [&found](Cascade cause) {
    if (!contains(found, cause)) found.push_back(std::move(cause));
  };
  for (const Edge& edge : edges_in(table.schema)) {
    const CascadingKey& key = edge.key;
    if (key.child != table) continue;
    const bool deletes_count = effect == nullptr || effect->columns.empty();
    const bool updates_count = effect == nullptr || any_of(effect->columns, [&key](auto& name) {
                                 return contains(key.columns, name);
                               });
    const bool may_delete = key.on_delete == Action::Cascade || key.on_delete == Action::Unknown;
    const bool may_update = key.on_delete == Action::SetNull || key.on_delete == Action::Unknown;
    if ((may_delete && deletes_count) || (may_update && updates_count)) {
      add({key.parent});
      // Its deletes are logged as updates of this column. If it has another name, any update
      // counts.
      if (edge.parent_is_versioned) add({key.parent, {"row_end"}});
    }
    if (key.on_update != Action::None && updates_count) add({key.parent, key.parent_columns});
  }
}

std::vector<CascadingKey> ForeignKeyGraph::keys_into(const TableName& table) {
  const std::vector<TableName> parents = parents_of(cascades_into(table));
  std::set<TableName> children(parents.begin(), parents.end());
  children.insert(table);
  std::vector<CascadingKey> keys;
  for (const TableName& child : children) {
    for (const Edge& edge : edges_in(child.schema)) {
      if (edge.key.child == child && contains(parents, edge.key.parent)) keys.push_back(edge.key);
    }
  }
  return keys;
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
