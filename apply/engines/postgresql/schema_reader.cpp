#include "apply/engines/postgresql/engine.hpp"
#include "apply/engines/postgresql/schema_objects.hpp"
#include "common/base/embedded_sql.hpp"
#include "common/base/json.hpp"
#include "common/engines/postgresql/catalog.hpp"

namespace synchpoint::apply {
namespace {

using Kind = DefaultValue::Kind;

const KnownDefaults& known_defaults() {
  constexpr auto kUtc = DefaultValue::Zone::Utc;
  static const KnownDefaults kKnown{{"now", {Kind::Now}},
                                    {"current_timestamp", {Kind::Now}},
                                    {"localtimestamp", {Kind::Now}},
                                    {"transaction_timestamp", {Kind::Now}},
                                    {"statement_timestamp", {Kind::Now}},
                                    {"clock_timestamp", {Kind::Now}},
                                    {"now()attimezone'utc'::text", {Kind::Now, kUtc}},
                                    {"current_timestampattimezone'utc'::text", {Kind::Now, kUtc}},
                                    {"timezone('utc'::text,now())", {Kind::Now, kUtc}},
                                    {"current_date", {Kind::Today}},
                                    {"current_time", {Kind::TimeOfDay}},
                                    {"localtime", {Kind::TimeOfDay}},
                                    {"gen_random_uuid", {Kind::Uuid}}};
  return kKnown;
}

// The server puts every operator in parentheses, so what begins with a constant is only that and
// its cast.
std::optional<DefaultValue> read_postgresql_default(const std::string& sql,
                                                    const ColumnType& type) {
  if (sql.starts_with("NULL::")) return std::nullopt;
  const std::vector<Token> tokens = tokenize(sql);
  const bool is_cast_number =
      tokens.size() > 3 && tokens[0].is("(") && tokens[2].is(")") && parse_integer(tokens[1].text);
  if (!sql.starts_with('\'') && !is_cast_number) return read_default(sql, type, known_defaults());
  DefaultValue value = literal_default(tokens[is_cast_number ? 1 : 0].text, type);
  if (type.kind == TypeKind::Binary && value.value.starts_with("\\x"))
    value = {.kind = Kind::Bytes, .value = value.value.substr(2)};
  value.sql = sql;
  return value;
}

std::string action_for(const std::string& code) {
  static const std::map<std::string, std::string> kActions{{"a", "NO ACTION"},
                                                           {"r", "RESTRICT"},
                                                           {"c", "CASCADE"},
                                                           {"n", "SET NULL"},
                                                           {"d", "SET DEFAULT"}};
  return kActions.at(code);
}

class PostgresqlReader final : public SchemaReader {
 public:
  explicit PostgresqlReader(Connection& connection) : connection_(connection) {}

  std::optional<TableSchema> read(const TableName& table) override {
    const auto oid = postgresql::table_oid(connection_, table);
    const auto shape = oid ? postgresql::describe_by_oid(connection_, *oid) : std::nullopt;
    if (!shape) return std::nullopt;
    return TableSchema{columns(*shape, *oid), indexes(*oid), checks(*oid), references(*oid)};
  }

  SchemaObjects objects() override { return read_postgresql_objects(connection_); }
  std::string version() override { return Fields(query("version", {})[0]).text(); }
  Strings unknown_kinds() override {
    return connection_.query_column(
        "SELECT 'name of NOT NULL of' WHERE CAST(current_setting('server_version_num') AS int) < "
        "180000");
  }
  std::string product() override { return "PostgreSQL"; }
  std::vector<Sequence> sequences() override { return read_postgresql_sequences(connection_); }

 private:
  RowBatch query(std::string_view name, const Params& params) {
    return connection_.query(embedded_sql(fmt::format("postgresql/schema_{}.sql", name)), params);
  }

  std::vector<ColumnSchema> columns(const TableShape& shape, const std::string& oid) {
    std::vector<ColumnSchema> all;
    for (const Row row : query("columns", {oid})) {
      Fields fields(row);
      const Column* column = shape.column(fields.text());
      if (column == nullptr) continue;
      ColumnSchema& schema = all.emplace_back(
          ColumnSchema{column->name, !column->nullable, column->generation.has_value()});
      const auto sql = fields.optional(&Fields::text);
      const bool numbered = fields.flag() && column->sequence;
      const bool shared = fields.flag();
      schema.restriction = fields.text();
      if (const auto labels = fields.optional(&Fields::text))
        schema.labels = parse_json(*labels).get<Strings>();
      schema.stamps_updates = fields.flag();
      if (column->type.kind == TypeKind::Text) schema.max_characters = column->type.size;
      schema.is_json = column->type.base.starts_with("pg_catalog.json");
      schema.collation = column->type.base.ends_with(".citext") ? "citext" : column->type.collation;
      if (numbered) {
        schema.numbering = numbering(*column->sequence, shared);
      } else if (sql && !schema.generated) {
        schema.default_value = read_postgresql_default(*sql, column->type);
      }
    }
    return all;
  }

  Numbering numbering(const std::string& sequence, bool shared) {
    const RowBatch facts = connection_.query(
        "SELECT seqincrement, has_sequence_privilege(seqrelid, 'SELECT') FROM pg_sequence "
        "WHERE seqrelid = to_regclass(?)",
        {sequence});
    Fields fields(facts[0]);
    Numbering numbering{.step = fields.integer()};
    if (shared) numbering.loss = fmt::format("it no longer shares {} with other columns", sequence);
    if (!fields.flag()) {
      numbering.loss = fmt::format(
          "the source may have given higher numbers. To go past those too, run there: GRANT SELECT "
          "ON SEQUENCE {} TO {};",
          sequence, connection_.query_value("SELECT quote_ident(current_user)").value_or(""));
      return numbering;
    }
    const auto before_next = connection_.query_value(fmt::format(
        "SELECT CAST(last_value AS numeric) - 1 + CASE WHEN is_called THEN {} ELSE 0 END FROM {}",
        numbering.step, sequence));
    numbering.next = number_after(before_next.value_or(""));
    return numbering;
  }

  std::vector<Index> indexes(const std::string& oid) {
    std::vector<Index> all;
    for (const Row row : query("indexes", {oid})) {
      Fields fields(row);
      Index index{.name = fields.text(),
                  .unique = fields.flag(),
                  .deferral = fields.text(),
                  .is_primary = fields.flag(),
                  .is_constraint = fields.flag(),
                  .definition = fields.text(),
                  .obstacle = fields.text()};
      if (!index.definition.empty())
        index.loss = "only the key columns are kept of " + index.definition;
      if (fields.flag()) all.push_back(std::move(index));
      all.back().parts.push_back({fields.text(), fields.flag()});
    }
    return all;
  }

  std::vector<Check> checks(const std::string& oid) {
    std::vector<Check> all;
    for (const Row row : connection_.query(
             "SELECT conname, pg_get_expr(conbin, conrelid), CASE WHEN to_jsonb(k) ->> "
             "'conenforced' "
             "= 'false' THEN 'it is NOT ENFORCED at the source' WHEN NOT convalidated THEN "
             "'it is NOT VALID at the source' END FROM pg_constraint k "
             "WHERE conrelid = CAST(? AS oid) AND contype = 'c' ORDER BY oid",
             {oid})) {
      Fields fields(row);
      all.push_back({fields.text(), fields.text(), fields.text()});
    }
    return all;
  }

  std::vector<Reference> references(const std::string& oid) {
    std::vector<Reference> all;
    for (const Row row : query("references", {oid})) {
      Fields fields(row);
      Reference key{.name = fields.text(),
                    .parent = fields.table_name(),
                    .on_delete = action_for(fields.text()),
                    .on_update = action_for(fields.text()),
                    .deferral = fields.text(),
                    .match_full = fields.flag(),
                    .obstacle = fields.text()};
      if (fields.flag()) all.push_back(std::move(key));
      all.back().columns.push_back(fields.text());
      all.back().parent_columns.push_back(fields.text());
    }
    return all;
  }

  Connection& connection_;
};

}  // namespace

std::unique_ptr<SchemaReader> postgresql_schema_reader(Connection& connection) {
  return std::make_unique<PostgresqlReader>(connection);
}

}  // namespace synchpoint::apply
