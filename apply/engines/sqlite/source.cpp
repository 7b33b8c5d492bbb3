#include "apply/engines/sqlite/engine.hpp"

#include <limits>

#include "apply/engines/sqlite/table_rebuild.hpp"
#include "apply/ports/schemaless_source.hpp"
#include "common/base/sql_words.hpp"
#include "common/db/tagged_value.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/registry.hpp"
#include "common/engines/sqlite/catalog.hpp"
#include "common/engines/sqlite/trigger_capture.hpp"

namespace synchpoint::apply {
namespace {

class SqliteSource final : public SchemalessSource {
 public:
  using SchemalessSource::SchemalessSource;

  Strings search_path() override { return {"main"}; }
  std::string how_to_grant_rights() override {
    return "Apply must be able to write the file, and to create others beside it.";
  }

  // SQLite keeps the statement as it was typed.
  std::optional<std::string> view_definition(const TableName& view) override {
    const auto sql = source().query_value(
        "SELECT sql FROM sqlite_schema WHERE type = 'view' AND name = ?", {view.table});
    if (!sql) return std::nullopt;
    const std::vector<Token> tokens = sqlite_tokens(*sql);
    std::string query;
    for (size_t at = split_at(tokens, "as").front().size() + 1; at < tokens.size(); ++at) {
      if (tokens[at].begin > tokens[at - 1].end) query += ' ';
      query += tokens[at].kind == Token::Kind::Name ? quote(tokens[at].text)
                                                    : text_of(*sql, Tokens(tokens).subspan(at, 1));
    }
    return query;
  }

  std::vector<ForeignKey> foreign_keys() override {
    return read_foreign_keys(source().query(
        "SELECT child.name, parent.name FROM "
        "sqlite_schema child, pragma_foreign_key_list(child.name) k, sqlite_schema parent "
        "WHERE child.type = 'table' AND parent.type = 'table' AND k.seq = 0 AND parent.name = "
        "k.\"table\" COLLATE NOCASE"));
  }

  Meaning meaning_of(const TableName& /*table*/, const Column& column) override {
    if (column.type.kind != TypeKind::Text) return {};
    const std::string declared = to_upper(sqlite::declaration_of(column.type));
    if (declared == "DATE") return {Meaning::Kind::Date};
    if (declared.starts_with("DATETIME") || declared.starts_with("TIMESTAMP"))
      return {Meaning::Kind::DateTime};
    if (declared == "JSON") return {Meaning::Kind::Json};
    if (declared == "UUID") return {Meaning::Kind::Uuid};
    return {sqlite::collation_of(column.type) == "NOCASE" ? Meaning::Kind::CaselessText
                                                          : Meaning::Kind::None};
  }

  TextEquality equality_of(const ColumnType& type) const override {
    const std::string collation = sqlite::collation_of(type);
    return {!sqlite::has_key_of_other_collation(type),
            collation == "NOCASE" && !sqlite::has_key_of_other_collation(type),
            collation == "RTRIM"};
  }

  bool holds_text(const TableName& table, const std::string& column) override {
    return source().query_flag(fmt::format("SELECT 1 FROM {} WHERE typeof({}) = 'text' LIMIT 1",
                                           quote(table), quote(column)));
  }

  int64_t estimate_rows(const Select& /*select*/) override {
    return 0;
  }  // its planner does not tell

  std::string as_text(const std::string& expression, const ColumnType& type) const override {
    if (type.origin == Engine::Sqlite) return tagging_sql(expression, type.kind);
    // The rest are other engines' values, in a CCD.
    if (type.origin == Engine::Mariadb && type.kind == TypeKind::Text)
      return text_tagging_sql(expression);
    switch (type.kind) {
      case TypeKind::Boolean:
        return fmt::format("CASE ({}) <> 0 WHEN 1 THEN 't' WHEN 0 THEN 'f' END", expression);
      case TypeKind::Binary:
        return fmt::format(R"(CASE WHEN ({0}) IS NOT NULL THEN '\x' || lower(hex({0})) END)",
                           expression);
      case TypeKind::Instant:
        return fmt::format(
            "CASE WHEN ({0}) GLOB '*[0-9]' AND ({0}) NOT GLOB '*+*' THEN ({0}) || '+00' ELSE "
            "replace({0}, '+00:00', '+00') END",
            expression);
      case TypeKind::Decimal:
        if (type.scale > 0 && type.size <= std::numeric_limits<double>::digits10)
          return sqlite::decimal_text_sql(expression, type.scale.value_or(0));
        return fmt::format("CAST({} AS TEXT)", expression);
      case TypeKind::Float:
        // The short spelling wherever it is exact.
        return fmt::format(
            "CASE WHEN typeof({0}) <> 'real' THEN CAST({0} AS TEXT) WHEN abs({0}) = 9e999 THEN "
            "CAST({0} AS TEXT) || 'inity' "
            "WHEN CAST(CAST({0} AS TEXT) AS REAL) = ({0}) THEN CAST({0} AS TEXT) ELSE "
            "printf('%!.20e', {0}) END",
            expression);
      default: return fmt::format("CAST({} AS TEXT)", expression);
    }
  }

  std::string exact(const std::string& value) const override { return value + " COLLATE BINARY"; }

  // A snapshot is the last unit of work that it saw. If it sees a part of the open one, it is taken
  // again under the write lock, and that unit ended.
  std::string take_snapshot(const std::vector<TableName>& /*tables*/, bool meets_capture) override {
    if (!meets_capture) return "";
    if (auto ended =
            source().query_value("SELECT commitseq - 1 FROM ibmsnap_unit WHERE intentseq = 0"))
      return *ended;
    const auto sealer = connect_source(source().address());
    Transaction lock(*sealer);
    source().execute("COMMIT");
    source().execute("BEGIN");
    std::string open = source().query_value("SELECT commitseq FROM ibmsnap_unit").value();
    capture::end_unit(*sealer);
    lock.commit();
    return open;
  }

  // One would have kept the tracer out, which is answered before this is asked.
  bool has_open_writers(const std::vector<TableName>& /*tables*/) override { return false; }
  Strings divide(const TableName& /*table*/, int64_t /*most_parts*/) override { return {}; }
  std::string storage_signature(const TableName& /*table*/) override { return ""; }

  bool follows(const std::string& snapshot, const std::string& earlier) override {
    const auto unit = parse_integer(snapshot);
    if (!unit)
      throw UsageError(
          "--as-of takes what this gives in the copy that was loaded: SELECT commitseq - 1 FROM "
          "ibmsnap_unit WHERE intentseq = 0");
    return unit >= parse_integer(earlier);
  }

  bool is_captured_to_the_end(const std::vector<TableName>& /*tables*/) override {
    return false;
  }  // tracers are answered at once
  std::string unseen_by(const std::string& snapshot) const override {
    return fmt::format("uow.ibmsnap_commitseq > {}", parse_integer(snapshot).value_or(0));
  }

 private:
  Strings relations() override {
    return source().query_column(
        "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type <> 'shadow' AND name "
        "NOT GLOB 'sqlite_*' ORDER BY name");
  }

  Strings view_names() override {
    return source().query_column("SELECT name FROM sqlite_schema WHERE type = 'view'");
  }

  ColumnType type_of(const std::string& query) override {
    source().execute("CREATE TEMPORARY TABLE synchpoint_expression AS " + with_strict_names(query));
    const auto declaration =
        source().query_value("SELECT type FROM pragma_table_info('synchpoint_expression')");
    source().execute("DROP TABLE temp.synchpoint_expression");
    return sqlite::source_type(declaration.value_or(""));
  }
};

}  // namespace

std::unique_ptr<SourceEngine> sqlite_source(Connection& source) {
  return std::make_unique<SqliteSource>(source);
}

}  // namespace synchpoint::apply
