#include "apply/engines/mariadb/engine.hpp"

#include <set>
#include "apply/engines/mariadb/snapshot.hpp"
#include "apply/engines/mariadb/types.hpp"
#include "apply/ports/schemaless_source.hpp"
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/control/control_tables.hpp"
#include "common/engines/mariadb/catalog.hpp"
#include "common/engines/mariadb/dialect.hpp"
#include "common/engines/mariadb/fingerprint.hpp"
#include "common/engines/mariadb/types.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {
namespace {

std::string cast_type(const ColumnType& type) {
  switch (type.kind) {
    case TypeKind::Boolean:
    case TypeKind::Integer: return "SIGNED";
    case TypeKind::Decimal:
      return fmt::format("DECIMAL(65, {})", std::min<int64_t>(type.scale.value_or(30), 30));
    case TypeKind::Float: return "DOUBLE";
    case TypeKind::Binary: return "BINARY(65536)";
    case TypeKind::Date: return "DATE";
    case TypeKind::Time: return "TIME(6)";
    case TypeKind::DateTime:
    case TypeKind::Instant: return "DATETIME(6)";
    default: return "CHAR(65536)";
  }
}

// Most character sets have codes that Unicode lacks, which the server sends as question marks.
// MariaDB's CONVERT warns of them. MySQL's does not, so where a question mark has come about it is
// given bytes that are no UTF-8, of which it does warn.
std::string in_unicode(const std::string& expression, bool is_mariadb) {
  std::string converted = fmt::format("CONVERT({} USING utf8mb4)", expression);
  if (is_mariadb) return converted;
  return fmt::format(
      "IF(CHAR_LENGTH(REPLACE({1}, '?', '')) < CHAR_LENGTH(REPLACE({0}, '?', '')), "
      "CONVERT(CONCAT(CAST({0} AS BINARY), x'FF') USING utf8mb4), {1})",
      expression, converted);
}

std::string string_as_text(const std::string& expression, const ColumnType& type, bool is_mariadb) {
  const std::string charset = charset_of(mariadb::NativeType(type.native).collation);
  if (!charset.starts_with("utf") && !contains(Strings{"", "binary", "latin1"}, charset))
    return in_unicode(expression, is_mariadb);
  // One without a limit may be longer than any string that the server will compute.
  return type.size ? "CONCAT(" + expression + ")" : "(" + expression + ")";
}

std::string with_standard_literals(std::string_view literal) {
  constexpr std::string_view kLetters = "0nrZ";
  constexpr std::string_view kMeant("\0\n\r\x1A", kLetters.size());
  std::string plain;
  for (size_t at = 0; at < literal.size(); ++at) {
    const bool is_escaped = literal[at] == '\\' && at + 1 < literal.size();
    const char next = literal[is_escaped ? ++at : at];
    const size_t letter = is_escaped ? kLetters.find(next) : std::string_view::npos;
    plain.append(is_escaped && next == '\'' ? 2 : 1,
                 letter == std::string_view::npos ? next : kMeant[letter]);
  }
  return plain;
}

// The server stores a view with its database before each table, and with backslashes in its
// strings.
std::string as_our_sessions_read(std::string_view sql, const std::string& database) {
  const std::vector<Token> tokens = tokenize(sql, {.backslash_escapes = true});
  std::string text;
  size_t copied = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    const bool is_database = token.kind == Token::Kind::Name && token.text == database &&
                             at + 1 < tokens.size() && tokens[at + 1].is(".") &&
                             (at == 0 || !tokens[at - 1].is("."));
    if (!is_database && token.kind != Token::Kind::Literal) continue;
    text += sql.substr(copied, token.begin - copied);
    if (!is_database)
      text += with_standard_literals(sql.substr(token.begin, token.end - token.begin));
    copied = is_database ? tokens[at + 1].end : token.end;
  }
  return text.append(sql.substr(copied));
}

class MariadbSource final : public SchemalessSource {
 public:
  using SchemalessSource::SchemalessSource;

  Strings search_path() override { return {database_}; }

  std::optional<std::string> session_id() override {
    return source().query_value("SELECT CONNECTION_ID()");
  }

  // Others' sessions cannot be seen without a right. But a new reader queues behind whoever waits.
  bool is_in_the_way(const Strings& /*sessions*/, const std::vector<TableName>& tables) override {
    if (tables.empty()) return false;
    const std::string reads = join(tables, " UNION ALL SELECT ", [](const TableName& table) {
      return "1 FROM " + quote(table) + " WHERE 0";
    });
    try {
      source().query((mariadb::is_mariadb(source())
                          ? "SET STATEMENT lock_wait_timeout = 0 FOR SELECT "
                          : "SELECT /*+ MAX_EXECUTION_TIME(300) */ ") +
                     reads);
      return false;
    } catch (const DatabaseError& error) {
      if (error.fault() == Fault::ConnectionLost) throw;
      return error.fault() == Fault::Contention;
    }
  }

  void end_session(const std::string& id) override { source().execute("KILL " + id); }

  std::vector<RightProbe> right_probes() override {
    if (is_mariadb_) return {};
    return {{"REPLICATION CLIENT", "SHOW BINARY LOGS"}};
  }

  std::string how_to_grant_rights() override {
    const std::string control =
        ControlTables(source().store())
            .expand("INSERT ON {signal}, and INSERT, UPDATE, DELETE ON {pruncntl} and {prune_set}");
    return fmt::format(
        "Apply's user needs SELECT ON `{}`.*, {}{}.{}", database_,
        source().is_distributed() ? "and in the distribution database SELECT on all tables, " : "",
        control, is_mariadb_ ? "" : " On MySQL it also needs REPLICATION CLIENT ON *.*.");
  }

  std::optional<std::string> view_definition(const TableName& view) override {
    const auto stored = source().query_value(
        "SELECT view_definition FROM information_schema.views WHERE table_schema = DATABASE() AND "
        "table_name = ?",
        {view.table});
    if (stored == "")
      throw UsageError("Apply's user needs SHOW VIEW to follow the view {}", to_string(view));
    return stored ? std::optional(as_our_sessions_read(*stored, database_)) : std::nullopt;
  }

  std::vector<ForeignKey> foreign_keys() override {
    return read_foreign_keys(
        source().query("SELECT DISTINCT table_name, referenced_table_name FROM "
                       "information_schema.key_column_usage WHERE table_schema = DATABASE() AND "
                       "referenced_table_schema = DATABASE()"));
  }

  int64_t estimate_rows(const Select& select) override {
    const size_t rows_column = is_mariadb_ ? 8 : 9;
    const RowBatch plan = source().query("EXPLAIN FORMAT=TRADITIONAL SELECT 1 FROM " + select.from);
    if (plan.empty() || plan.width() <= rows_column) return 0;
    return parse_integer(plan[plan.size() - 1][rows_column].value_or("")).value_or(0);
  }

  // A language's own collation may pair letters otherwise, as Turkish does I and i.
  TextEquality equality_of(const ColumnType& type) const override {
    const std::string name = mariadb::NativeType(type.native).collation;
    const std::string kind = replace_all(name.substr(name.find('_') + 1), "nopad_", "");
    const bool ignores_case =
        contains(Strings{"general_ci", "unicode_ci", "unicode_520_ci", "0900_ai_ci", "0900_as_ci",
                         "uca1400_ai_ci", "uca1400_as_ci"},
                 kind) ||
        name == "latin1_swedish_ci";
    return {ignores_case || kind.ends_with("bin"), ignores_case,
            name.find("nopad") == std::string::npos && !kind.starts_with("0900")};
  }

  Meaning meaning_of(const TableName& table, const Column& column) override {
    const mariadb::NativeType native(column.type.native);
    const bool is_truth =
        contains(Strings{"tinyint", "bit"}, native.base) && native.arguments == "1";
    // The two ends of a foreign key need one type.
    if (is_truth || native.base == "enum") {
      const auto labels = labels_of(native);
      if (!labels || is_in_foreign_key(table, column.name)) return {};
      return is_truth ? Meaning{Meaning::Kind::Truth} : Meaning{Meaning::Kind::Labels, *labels};
    }
    if (native.base == "json" ||
        (native.base == "longtext" && is_checked_as_json(table, column.name)))
      return {Meaning::Kind::Json};
    return {native.collation.ends_with("_ci") && !native.has_labels() ? Meaning::Kind::CaselessText
                                                                      : Meaning::Kind::None};
  }

  std::vector<CascadingKey> cascading_keys(const Registration& registration) override {
    Registration stored;
    for (const Row row :
         ControlTables(source().store())
             .select("register", "fingerprint", {{"registration_id", registration.id}}))
      stored.fingerprint = Fields(row).text();
    return capture::BinlogFingerprint::of(stored).keys;
  }

  ExpressionFacts examine_expression(const std::string& rows, const std::string& expression,
                                     const std::optional<Strings>& groups) override {
    ExpressionFacts facts = SchemalessSource::examine_expression(rows, expression, groups);
    facts.uses_users_objects =
        any_of(source().query_column("SELECT routine_name FROM information_schema.routines"),
               [&expression](const std::string& name) { return mentions(expression, name); }) &&
        contains(expression, '(');
    return facts;
  }

  std::string uow_table() const override { return quote(source().store().control_table("uow")); }

  // A bare NULL would make a binary string of whatever it is part of.
  std::string typed(const std::string& expression, const ColumnType& type) const override {
    return expression == "NULL" ? fmt::format("CAST(NULL AS {})", cast_type(type))
                                : SchemalessSource::typed(expression, type);
  }

  std::string as_text(const std::string& expression, const ColumnType& type) const override {
    const auto without_idle_zeros = [&expression](const char* cast) {
      return fmt::format("TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST({} AS {}(6))))",
                         expression, cast);
    };
    if (type.origin == Engine::Mariadb && type.native.starts_with("bit("))
      return bits_as_text(expression, type.native);
    switch (type.kind) {
      case TypeKind::Integer:
      case TypeKind::Decimal:  // the sum has no leading zeros
        return fmt::format(
            fmt::runtime(type.native.ends_with("zerofill") || type.native.starts_with("year")
                             ? "CONCAT(({}) + 0)"
                             : "CONCAT({})"),
            expression);
      case TypeKind::Boolean:
        return fmt::format("CASE ({}) <> 0 WHEN 1 THEN 't' WHEN 0 THEN 'f' END", expression);
      case TypeKind::Binary: return mariadb::bytes_as_text(expression);
      case TypeKind::Text:
        return string_as_text(expression, type, is_mariadb_);
        // MySQL would cut the longest ones if it made a string of them.
      case TypeKind::Float: return fmt::format("(({}) + 0e0)", expression);
      case TypeKind::Time: return without_idle_zeros("TIME");
      case TypeKind::DateTime: return without_idle_zeros("DATETIME");
      case TypeKind::Instant:
        return fmt::format("CONCAT({}, '+00')", without_idle_zeros("DATETIME"));
      default: return fmt::format("CONCAT({})", expression);
    }
  }

  std::string exact(const std::string& value) const override {
    return fmt::format("CAST({} AS BINARY)", value);
  }

  // Reading a table keeps DDL off it until the transaction ends.
  // Without autocommit InnoDB takes its own lock too, for which a prepared transaction counts.
  bool has_open_writers(const std::vector<TableName>& tables) override {
    const auto session = connect_source(source().address());
    session->execute("SET lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, autocommit = 0");
    try {
      session->execute("LOCK TABLES " +
                       join(tables, ", ", [](auto& table) { return quote(table) + " READ"; }));
    } catch (const DatabaseError& error) {
      if (error.fault() == Fault::Contention) return true;
      if (error.fault() != Fault::Denied) throw;
      throw UsageError(
          "to tell that no write is under way, Apply's user needs LOCK TABLES on {}. GRANT that.",
          source().address().label());
    }
    session->execute("UNLOCK TABLES");
    return false;
  }

  std::string take_snapshot(const std::vector<TableName>& tables, bool meets_capture) override {
    std::string snapshot = meets_capture ? take_binlog_snapshot(source(), tables) : "";
    for (const TableName& table : tables)
      source().query("SELECT 1 FROM " + quote(table) + " LIMIT 0");
    return snapshot;
  }

  // By ranges of a key that begins with an integer.
  Strings divide(const TableName& table, int64_t most_parts) override {
    constexpr int64_t kFewestBytes = int64_t{8} << 20;
    const auto bytes = source().query_value(
        "SELECT data_length FROM information_schema.tables WHERE table_schema = DATABASE() AND "
        "table_name = ?",
        {table.table});
    const int64_t count =
        std::min(parse_integer(bytes.value_or("")).value_or(0) / kFewestBytes, most_parts);
    const auto first = count > 1 ? leading_integer(table) : std::nullopt;
    if (!first) return {};
    const RowBatch ends =
        source().query(fmt::format("SELECT min({0}), max({0}) FROM {1}", *first, quote(table)));
    Fields fields(ends[0]);
    const int64_t least = fields.integer();
    const int64_t step = fields.integer() / count - least / count;
    Strings conditions;
    for (int64_t part = 0, from = least; step > 0 && part < count; ++part) {
      conditions.push_back(part == 0 ? "TRUE" : fmt::format("{} >= {}", *first, from));
      if (part + 1 < count) conditions.back() += fmt::format(" AND {} < {}", *first, from += step);
    }
    return conditions;
  }

  // The snapshots of two servers cannot be compared.
  std::string storage_signature(const TableName& table) override {
    return leading_integer(table).value_or("") +
           source().query_value("SELECT @@global.server_id").value_or("");
  }

  bool follows(const std::string& snapshot, const std::string& earlier) override {
    return binlog_snapshot_follows(snapshot, earlier);
  }
  bool is_captured_to_the_end(const std::vector<TableName>& tables) override {
    return binlog_is_captured_to_the_end(source(), tables);
  }
  std::string unseen_by(const std::string& snapshot) const override {
    return unseen_by_binlog_snapshot(snapshot);
  }

 private:
  bool is_in_foreign_key(const TableName& table, const std::string& column) {
    if (keys_expiry_.passed()) {
      key_columns_.clear();
      for (const Row row :
           source().query("SELECT table_name, column_name, referenced_table_name, "
                          "referenced_column_name FROM information_schema.key_column_usage WHERE "
                          "table_schema = DATABASE() AND referenced_table_name IS NOT NULL")) {
        Fields fields(row);
        for (int end = 0; end < 2; ++end)
          key_columns_.insert(std::pair{fields.text(), fields.text()});
      }
      keys_expiry_ = Deadline(std::chrono::seconds(5));
    }
    return key_columns_.contains({table.table, column});
  }

  // MariaDB's JSON is a LONGTEXT with that check.
  bool is_checked_as_json(const TableName& table, const std::string& column) {
    return mariadb::table_definition(source(), table)
               .find("CHECK (json_valid(" + quote(column) + "))") != std::string::npos;
  }

  Strings relations() override {
    return source().query_column(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND "
        "table_type NOT IN ('SEQUENCE', 'TEMPORARY')");
  }

  Strings view_names() override {
    return source().query_column(
        "SELECT table_name FROM information_schema.views WHERE table_schema = DATABASE()");
  }

  std::optional<std::string> leading_integer(const TableName& name) {
    const auto table = describe(name);
    if (!table || table->unique_keys.empty() || !table->unique_keys.front().primary)
      return std::nullopt;
    const Column* first = table->column(table->unique_keys.front().columns.front());
    return first->type.kind == TypeKind::Integer ? std::optional(quote(first->name)) : std::nullopt;
  }

  ColumnType type_of(const std::string& query) override {
    // The server may insist on a key.
    source().execute(
        "CREATE TEMPORARY TABLE synchpoint_expression (ibmsnap_row SERIAL PRIMARY KEY) AS " +
        query + " LIMIT 0");
    const RowBatch columns = source().query("SHOW FULL COLUMNS FROM synchpoint_expression");
    source().execute("DROP TEMPORARY TABLE synchpoint_expression");
    return mariadb::source_type(columns[1][1].value_or(""), columns[1][2].value_or(""));
  }

  std::string database_ = source().query_value("SELECT DATABASE()").value_or("");
  bool is_mariadb_ = mariadb::is_mariadb(source());
  std::set<std::pair<std::string, std::string>> key_columns_;  // by table and name
  Deadline keys_expiry_;
};

}  // namespace

std::unique_ptr<SourceEngine> mariadb_source(Connection& source) {
  return std::make_unique<MariadbSource>(source);
}

}  // namespace synchpoint::apply
