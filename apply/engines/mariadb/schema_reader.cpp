#include "apply/engines/mariadb/engine.hpp"
#include "apply/engines/mariadb/schema_defaults.hpp"
#include "apply/engines/mariadb/schema_objects.hpp"
#include "apply/engines/mariadb/types.hpp"
#include "common/base/ranges.hpp"
#include "common/engines/mariadb/catalog.hpp"
#include "common/engines/mariadb/dialect.hpp"

namespace synchpoint::apply {
namespace {

// MySQL's information_schema may be a day behind; the table's own text is not.
uint64_t next_number(const std::string& create_table) {
  constexpr std::string_view kOption = " AUTO_INCREMENT=";
  const size_t at = create_table.find(kOption, create_table.find("\n) ENGINE="));
  return at == std::string::npos ? 1 : number_after(create_table.substr(at + kOption.size())) - 1;
}

// MariaDB shows referential_constraints only to those who may do more than read the table.
std::optional<std::string> stated_action(const std::string& create_table, const std::string& key,
                                         std::string_view event) {
  const size_t start = create_table.find("\n  CONSTRAINT " + quote(key) + " FOREIGN KEY");
  if (start == std::string::npos) return std::nullopt;
  const std::vector<Token> tokens =
      tokenize(create_table.substr(start, create_table.find('\n', start + 1) - start));
  for (size_t at = 2; at < tokens.size(); ++at) {
    if (!tokens[at - 2].is("on") || !tokens[at - 1].is(event)) continue;
    const bool has_two_words = tokens[at].is("set") || tokens[at].is("no");
    return to_upper(tokens[at].text + (has_two_words ? " " + tokens.at(at + 1).text : ""));
  }
  return std::nullopt;
}

class MariadbReader final : public SchemaReader {
 public:
  explicit MariadbReader(Connection& connection)
      : connection_(connection), is_mariadb_(mariadb::is_mariadb(connection)) {
    connection.execute("SET SESSION sql_quote_show_create = 1");
  }

  std::optional<TableSchema> read(const TableName& name) override {
    const auto shape = mariadb::describe_table(connection_, name);
    if (!shape) return std::nullopt;
    const std::string create_table(
        connection_.query("SHOW CREATE TABLE " + quote(name))[0][1].value_or(""));
    TableSchema table{.columns = columns(*shape, next_number(create_table)),
                      .indexes = indexes(name),
                      .references = references(name, create_table)};
    read_checks(name, table);

    return table;
  }

  SchemaObjects objects() override { return read_mariadb_objects(connection_); }
  std::string product() override { return is_mariadb_ ? "MariaDB" : "MySQL"; }
  Strings hidden_objects() override { return hidden_mariadb_objects(connection_); }
  std::vector<Sequence> sequences() override { return read_mariadb_sequences(connection_); }

 private:
  std::string is_table(const TableName& name, std::string_view schema_column = "table_schema",
                       std::string_view table_column = "table_name") const {
    return fmt::format("{} = {} AND {} = {}", schema_column, mariadb_schema_sql(name), table_column,
                       enquote(name.table, '\''));
  }

  std::vector<ColumnSchema> columns(const TableShape& shape, uint64_t next) {
    std::vector<ColumnSchema> all;
    for (const Row row :
         connection_.query("SELECT column_name, column_default, extra, column_comment FROM "
                           "information_schema.columns WHERE " +
                           is_table(shape.name) + " ORDER BY ordinal_position")) {
      Fields fields(row);
      const Column* column = shape.column(fields.text());
      if (column != nullptr) all.push_back(read_column(shape.name, *column, fields, next));
    }
    return all;
  }

  ColumnSchema read_column(const TableName& table, const Column& column, Fields& fields,
                           uint64_t next) {
    ColumnSchema schema{column.name, !column.nullable, column.generation.has_value()};
    const auto shown = fields.optional(&Fields::text);
    const std::string extra = fields.text();
    const std::string comment = fields.text();
    if (shown && !schema.generated) {
      schema.default_value =
          read_mariadb_default(connection_, is_mariadb_, table, column, *shown, extra);
    }
    if (mentions(extra, "auto_increment")) schema.numbering = {next};
    schema.stamps_updates = mentions(extra, "update");
    const ColumnType& type = column.type;
    if (type.collation.ends_with("_ci")) schema.collation = type.collation;
    if (type.base == "enum" || type.base == "set") schema.restriction = type.declaration;
    const mariadb::NativeType native(type.declaration);
    if (type.base == "enum") schema.labels = labels_of(native);
    schema.is_unsigned = native.is_unsigned();
    schema.is_json = type.base == "json";
    if (type.base.ends_with("char")) schema.max_characters = type.size;
    if (mentions(extra, "invisible")) schema.attributes = " INVISIBLE";
    if (!comment.empty()) schema.attributes += " COMMENT " + enquote(comment, '\'');
    return schema;
  }

  std::vector<Index> indexes(const TableName& table) {
    std::vector<Index> all;
    for (const Row row : connection_.query(
             "SELECT NULLIF(index_name, 'PRIMARY'), non_unique = 0, CASE WHEN index_type IN "
             "('FULLTEXT', 'SPATIAL') THEN index_type END, seq_in_index = 1, column_name, "
             "collation = 'D', CASE WHEN index_type <> 'SPATIAL' THEN sub_part END "
             "FROM information_schema.statistics WHERE " +
             is_table(table) + " ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index")) {
      Fields fields(row);
      Index index{.name = fields.text(), .unique = fields.flag(), .method = fields.text()};
      index.is_primary = index.name.empty();
      index.is_constraint = index.unique;
      if (fields.flag()) all.push_back(std::move(index));
      const IndexPart& part = all.back().parts.emplace_back(
          IndexPart{fields.text(), fields.flag(), fields.optional(&Fields::integer)});
      if (part.column.empty()) all.back().obstacle = "it is on an expression";
    }
    return all;
  }

  std::vector<Reference> references(const TableName& table, const std::string& create_table) {
    const std::string unstated = is_mariadb_ ? "RESTRICT" : "NO ACTION";
    std::vector<Reference> all;
    for (const Row row : connection_.query(
             "SELECT constraint_name, NULLIF(referenced_table_schema, DATABASE()), "
             "referenced_table_name, ordinal_position = 1, column_name, referenced_column_name "
             "FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL "
             "AND " +
             is_table(table) + " ORDER BY constraint_name, ordinal_position")) {
      Fields fields(row);
      Reference key{.name = fields.text(), .parent = fields.table_name()};
      key.on_delete = stated_action(create_table, key.name, "delete").value_or(unstated);
      key.on_update = stated_action(create_table, key.name, "update").value_or(unstated);
      if (fields.flag()) all.push_back(std::move(key));
      all.back().columns.push_back(fields.text());
      all.back().parent_columns.push_back(fields.text());
    }
    return all;
  }

  // On MariaDB a column's own check is part of its definition, and has its name.
  void read_checks(const TableName& name, TableSchema& table) {
    const std::string sql =
        is_mariadb_ ? "SELECT constraint_name, check_clause, level = 'Column', 1 FROM "
                      "information_schema.check_constraints WHERE " +
                          is_table(name, "constraint_schema")
                    : "SELECT constraint_name, check_clause, 0, enforced = 'YES' FROM "
                      "information_schema.check_constraints JOIN information_schema."
                      "table_constraints USING (constraint_schema, constraint_name) WHERE "
                      "constraint_type = 'CHECK' AND " +
                          is_table(name);
    for (const Row row : connection_.query(sql + " ORDER BY 1")) {
      Fields fields(row);
      Check& check = table.checks.emplace_back(Check{fields.text()});
      const std::string shown = fields.text();
      const auto exact = exact_expression(shown, is_mariadb_);
      check.expression = exact.value_or(shown);
      if (!exact) check.obstacle = "the source's catalogue may not show it exactly";
      ColumnSchema* column = find_by(table.columns, &ColumnSchema::name, check.name);
      if (fields.flag() && column != nullptr)
        column->attributes += " CHECK (" + with_standard_literals(shown) + ")";
      if (!fields.flag()) check.obstacle = "it is NOT ENFORCED at the source";
    }
  }

  Connection& connection_;
  bool is_mariadb_;
};

}  // namespace

std::string mariadb_schema_sql(const TableName& table) {
  return table.schema.empty() ? "DATABASE()" : enquote(table.schema, '\'');
}

std::unique_ptr<SchemaReader> mariadb_schema_reader(Connection& connection) {
  return std::make_unique<MariadbReader>(connection);
}

}  // namespace synchpoint::apply
