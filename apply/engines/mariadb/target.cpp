#include "apply/engines/mariadb/engine.hpp"

#include <algorithm>
#include "apply/engines/mariadb/pages.hpp"
#include "apply/engines/mariadb/row_statements.hpp"
#include "apply/engines/mariadb/types.hpp"
#include "apply/model/common_types.hpp"
#include "apply/ports/right_probe.hpp"
#include "apply/ports/target_engine.hpp"
#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/mariadb/catalog.hpp"
#include "common/engines/mariadb/dialect.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kFewRows = 8;

std::vector<WrittenColumn> values_and_key(WrittenColumns values, WrittenColumns key) {
  std::vector<WrittenColumn> columns(values.begin(), values.end());
  columns.insert(columns.end(), key.begin(), key.end());
  return columns;
}

// Of a long string an index takes only the beginning.
std::string index_parts(const std::vector<Column>& columns) {
  const int64_t characters =
      (kKeyBytes / std::ssize(columns) - kFixedKeyPartBytes) / kBytesPerCharacter;
  return join(columns, ", ", [characters](const Column& column) {
    const bool is_long = column.type.base.ends_with("text") || column.type.base.ends_with("blob");
    return is_long ? fmt::format("{}({})", quote(column.name), characters) : quote(column.name);
  });
}

class MariadbTarget final : public TargetEngine {
 public:
  explicit MariadbTarget(Connection& connection)
      : TargetEngine(connection),
        collations_(mariadb::exact_collation(connection),
                    [this](const std::string& name) { return has_collation(name); }) {
    // The source's log holds what its cascades did, and each block ends where its keys held.
    connection.execute("SET SESSION foreign_key_checks = 0, @synchpoint_apply = 1");
    connection.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    if (!collations_.are_mariadbs())  // MySQL, where a TIMESTAMP key cannot say NULL
      connection.execute("SET SESSION explicit_defaults_for_timestamp = 1");
    const RowBatch settings =
        connection.query("SELECT @@max_allowed_packet, @@lower_case_table_names <> 0");
    Fields fields(settings[0]);
    packet_bytes_ = fields.integer();
    folds_tables_ = fields.flag();
    needs_keys_ = !connection
                       .query(
                           "SHOW VARIABLES WHERE Value = 'ON' AND Variable_name IN "
                           "('sql_require_primary_key', 'sql_generate_invisible_primary_key', "
                           "'innodb_force_primary_key')")
                       .empty();
  }

  std::string schema_for(const std::string& /*source_schema*/,
                         const std::optional<std::string>& requested) override {
    const bool is_own = requested == target().query_value("SELECT DATABASE()");
    return is_own ? "" : requested.value_or("");
  }

  void require_valid_name(const std::string& name) const override {
    if (mariadb::is_valid_name(name)) return;
    throw UsageError(
        "MariaDB cannot have the name {}: its names have at most 64 characters, none of them "
        "outside Unicode's first plane, and no blank at the end",
        spell(name));
  }

  std::string fold_table(const std::string& name) const override {
    return folds_tables_ ? to_lower(name) : name;
  }

  Strings declare(const std::vector<NewColumn>& columns) override {
    return mariadb_declarations(columns, collations_);
  }

  Strings familiar_types(const TableName& /*table*/, const NewColumn& column,
                         const Meaning& meaning) override {
    return mariadb_familiar_types(column, meaning, collations_);
  }

  // Earlier releases gave every string the exact collation.
  bool is_outdated(const NewColumn& wanted, const Column& column) override {
    return column.type.collation == collations_.exact() && !compares_like(wanted.type, column);
  }

  bool is_tied_to_others(const TableShape& table, const Column& column) override {
    const auto& [schema, name] = table.name;
    return contains(target().query_column(embedded_sql("mariadb/tied_columns.sql"),
                                          {schema, name, schema, name, schema, name}),
                    column.name);
  }

  bool compares_like(const ColumnType& source, const Column& column) override {
    return column.type.collation == collations_.for_source(source);
  }

  std::optional<ValueRule> rule_for(const ColumnType& source, const Column& column) override {
    return mariadb_rule(source, column, collations_.exact());
  }

  std::string collated_like(const std::string& declaration, const Column& column) const override {
    const size_t clause = declaration.find(" CHARACTER SET ");
    if (clause == std::string::npos || column.type.collation.empty()) return declaration;
    return declaration.substr(0, clause) + " COLLATE " + column.type.collation;
  }

  std::string_view exact_collation() const override { return collations_.exact(); }

  std::pair<size_t, std::string_view> row_limit() override {
    constexpr size_t kPacketOverhead = size_t{16} << 10;
    const size_t limit = packet_bytes_ - std::min(kPacketOverhead, packet_bytes_ / 2);
    if (limit >= kMaxRowBytes) return TargetEngine::row_limit();
    return {limit, "the server's max_allowed_packet, which you can raise"};
  }

  std::unique_ptr<RowStream> read_rows(const TableShape& table, WrittenColumns columns,
                                       size_t key_width,
                                       const std::optional<std::string>& condition) override {
    return read_in_pages(target(), table, columns, key_width, condition);
  }

  void create_schema(const std::string& name) override {
    if (name.empty() ||
        target().query_flag("SELECT 1 FROM information_schema.schemata WHERE schema_name = ?",
                            {name})) {
      return;
    }
    target().execute("CREATE DATABASE " + quote(name));
  }

  // Gap locks would have two uploads that insert rows wait for each other.
  std::string_view unless_apply() const override { return "@synchpoint_apply IS NULL"; }
  std::string_view apply_mark() const override { return "@synchpoint_apply"; }

  // There is no such table.
  std::optional<std::string> missing_stage_rights(const Strings& /*schemas*/) override {
    const Strings missing =
        denied_rights(target(), {{"SELECT", "SELECT 1 FROM ibmsnap_stage_0"},
                                 {"INSERT", "INSERT INTO ibmsnap_stage_0 VALUES (0)"},
                                 {"UPDATE", "UPDATE ibmsnap_stage_0 SET n = 0"},
                                 {"DELETE", "DELETE FROM ibmsnap_stage_0"},
                                 {"CREATE", "CREATE TABLE ibmsnap_stage_0 (n INT, n INT)"},
                                 {"DROP", "DROP TABLE ibmsnap_stage_0"}});
    if (missing.empty()) return std::nullopt;
    // The first run does without these, but a schema change would not.
    const Strings later = denied_rights(
        target(),
        {{"ALTER", "ALTER TABLE ibmsnap_stage_0 ADD n INT"},
         {"INDEX", "CREATE INDEX n ON ibmsnap_stage_0 (n)"},
         {"CREATE TEMPORARY TABLES", "CREATE TEMPORARY TABLE ibmsnap_stage_0 (n INT, n INT)"}});
    const auto grant = [this](const Strings& rights) {
      return target()
          .query_value(
              "SELECT CONCAT('GRANT ', ?, ' ON `', DATABASE(), '`.* TO `', REPLACE(CURRENT_USER(), "
              "'@', '`@`'), '`;')",
              {join(rights, ", ")})
          .value();
    };
    return grant(missing) + (later.empty() ? "" : " " + grant(later));
  }

  void write_as_application() override {
    target().execute("SET SESSION foreign_key_checks = 1");
    target().execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
  }

  std::string_view table_options() const override { return kMariadbTableOptions; }

  std::string key_as_text(const Column& column) const override {
    return column.type.kind == TypeKind::Binary ? mariadb::bytes_as_text(quote(column.name))
                                                : as_string({column});
  }

  // MySQL may cut the longest floats if it makes strings of them.
  std::string as_text(const WrittenColumn& written) const override {
    const Column& column = written.column;
    return column.type.kind == TypeKind::Float ? "(" + quote(column.name) + " + 0e0)"
                                               : key_as_text(column);
  }
  // The server sorts by just the beginning of a long string.
  std::string exactly(const WrittenColumn& written) const override {
    const std::string name = quote(written.column.name);
    return is_string(written.column.type.kind) ? "SHA2(" + name + ", 256)" : name;
  }
  std::string for_any_session(const std::string& sql) const override {
    return with_backticked_names(sql);
  }

  // There are no partial indexes.
  void index_history(const TableShape& table, const Strings& key, const Strings& old_key) override {
    for (const Strings& columns : {key, old_key}) {
      if (columns.empty()) continue;
      target().execute(fmt::format("CREATE INDEX ibmsnap_key_{} ON {} ({})", random_token(),
                                   quote(table.name), index_parts(table.columns_named(columns))));
    }
  }

  std::string is_printable(const std::string& column) const override {
    return column + " NOT REGEXP '[^ -~]'";
  }

  bool is_indexed_by(const TableName& table, const std::string& column) override {
    return !target()
                .query(fmt::format("SHOW INDEX FROM {} WHERE Seq_in_index = 1 AND Column_name = {}",
                                   quote(table), target().dialect().literal(column)))
                .empty();
  }

  // MySQL gives a LONGTEXT a default only as an expression.
  void add_filled_column(const TableName& table, const std::string& name,
                         const std::string& declaration, const std::string& constant) override {
    const bool needs_parentheses = !collations_.are_mariadbs() && declaration.starts_with("LONG");
    TargetEngine::add_filled_column(table, name, declaration,
                                    needs_parentheses ? "(" + constant + ")" : constant);
  }

  // After DROP DEFAULT, an insert would have to name the column. MySQL takes no such default for a
  // large type.
  void drop_default(const TableName& table, const std::string& column) override {
    const ColumnType type = target().describe(table).value().column(column)->type;
    if (!collations_.are_mariadbs() && type.base.starts_with("long")) {
      target().execute(fmt::format("ALTER TABLE {} MODIFY COLUMN {} {}", quote(table),
                                   quote(column), full_declaration(type)));
      return;
    }
    target().execute(fmt::format("ALTER TABLE {} ALTER COLUMN {} SET DEFAULT NULL", quote(table),
                                 quote(column)));
  }

  std::string_view spare_key() const override {
    return needs_keys_ ? "ibmsnap_row BIGINT UNSIGNED AUTO_INCREMENT INVISIBLE PRIMARY KEY" : "";
  }

  // MySQL has no IF NOT EXISTS here.
  void provide_index(const TableName& table, const Strings& columns) override {
    if (is_indexed_by(table, columns.front())) return;
    TableShape shape;  // the catalogue does not list a temporary table
    for (const Row row : target().query("SHOW COLUMNS FROM " + quote(table))) {
      Fields fields(row);
      shape.columns.push_back({.name = fields.text(), .type = {.base = fields.text()}});
    }
    target().execute(fmt::format("CREATE INDEX by_key ON {} ({})", quote(table),
                                 index_parts(shape.columns_named(columns))));
  }

  bool can_widen_keys() const override { return true; }

  // A hash of the key is unique in its stead, and an index on its beginnings finds the rows.
  void widen_key(const TableShape& table) override {
    const UniqueKey* key = table.identifying_key();
    if (key == nullptr || key->index == mariadb::kLongKeyIndex) return;
    std::vector<Column> parts = table.columns_named(key->columns);
    Strings steps{"DROP INDEX " + quote(key->index)};
    for (Column& part : parts) {
      if (part.type.base != "varchar" && part.type.base != "varbinary") continue;
      part.type.base = part.type.declaration =
          part.type.base == "varchar" ? "longtext" : "longblob";
      steps.push_back(
          fmt::format("MODIFY {} {} NOT NULL", quote(part.name), full_declaration(part.type)));
    }
    // A TIMESTAMP's text would depend on the session's time zone.
    const std::string hashed = join(parts, ", ", [](const Column& part) {
      return fmt::format(
          fmt::runtime(part.type.base == "timestamp" ? "UNIX_TIMESTAMP({})" : "SHA2({}, 256)"),
          quote(part.name));
    });
    steps.push_back(fmt::format(
        "ADD ibmsnap_key BINARY(32) AS (UNHEX(SHA2(CONCAT_WS(' ', {}), 256))) STORED INVISIBLE",
        hashed));
    steps.emplace_back("ADD UNIQUE ibmsnap_key (ibmsnap_key)");
    steps.push_back(fmt::format("ADD INDEX {} ({})", mariadb::kLongKeyIndex, index_parts(parts)));
    if (needs_keys_ && key->primary) steps.push_back(fmt::format("ADD {}", spare_key()));
    target().execute(fmt::format("ALTER TABLE {} {}", quote(table.name), join(steps, ", ")));
  }

  void retype_column(const TableShape& table, const Column& column,
                     const std::string& declaration) override {
    const auto modify = [&](bool with_default) {
      target().execute(
          fmt::format("ALTER TABLE {} MODIFY COLUMN {} {}{}{}", quote(table.name),
                      quote(column.name), declaration, column.nullable ? "" : " NOT NULL",
                      mariadb::column_attributes(target(), table.name, column.name, with_default)));
    };
    try {
      modify(true);
    } catch (const DatabaseError& error) {
      // The SQLSTATE of a default that the new type cannot hold, among other things.
      if (!column.has_default || error.sqlstate() != "42000") throw;
      modify(false);
      warn_of_lost_default(table, column);
    }
  }

  void allow_null(const TableShape& table, const Column& column) override {
    Column nullable = column;
    nullable.nullable = true;
    retype_column(table, nullable, full_declaration(column.type));
  }

  void drop_key(const TableShape& table, const std::optional<std::string>& index) override {
    const std::string more = index == mariadb::kLongKeyIndex ? ", DROP COLUMN ibmsnap_key"
                             : !index && needs_keys_         ? fmt::format(", ADD {}", spare_key())
                                                             : "";
    target().execute(fmt::format("ALTER TABLE {} DROP INDEX {}{}", quote(table.name),
                                 quote(index.value_or("PRIMARY")), more));
  }

  void shut_out_older_snapshots(const TableName& table) override {
    target().execute("ALTER TABLE " + quote(table) + " FORCE");
  }

  // Any of them may have ON UPDATE CURRENT_TIMESTAMP.
  std::string sparing_stamps(const std::vector<Column>& others) const override {
    return join(others, "", [](const Column& column) {
      const bool is_time =
          column.type.kind == TypeKind::DateTime || column.type.kind == TypeKind::Instant;
      return is_time && !column.generation ? fmt::format(", {0} = {0}", quote(column.name)) : "";
    });
  }

  // An UPDATE takes one row's values, so rows that are all there are inserted over themselves.
  int64_t update_rows(const TableShape& table, WrittenColumns values, WrittenColumns key,
                      const RowBatch& rows) override {
    if (rows.size() >= kFewRows && upsert_equals_update(table, values, key) &&
        overwrite_all(target(), bulk_insert(table, values_and_key(values, key)), key, rows))
      return std::ssize(rows);
    return TargetEngine::update_rows(table, values, key, rows);
  }

  // The key is set too: a row that is there, and collides in another unique index, then fails and
  // harms no other.
  void upsert_rows(const TableShape& table, WrittenColumns columns, size_t /*key_width*/,
                   const RowBatch& rows) override {
    target().insert(as_upsert(bulk_insert(table, columns)), rows);
  }

  int64_t delete_matching(const TableShape& table, WrittenColumns columns, size_t indexed,
                          const RowBatch& rows) override {
    if (indexed == 0 && rows.size() >= kFewRows) {
      if (const auto deleted =
              delete_by_hash(target(), *this, bulk_insert(table, columns), columns, rows))
        return *deleted;
    }
    // As JSON, MySQL calls [1] and [1.0] equal.
    const std::string matches = join(columns, " AND ", [](const WrittenColumn& written) {
      if (written.column.type.base != "json") return comparisons({&written, 1}, "<=>");
      return fmt::format("CAST({} AS BINARY) <=> CAST(CAST(? AS JSON) AS BINARY)",
                         quote(written.column.name));
    });
    return target().execute_each(
        fmt::format("DELETE FROM {} WHERE {} LIMIT 1", own_rows(table), matches),
        bindings_of(columns), rows);
  }

  int64_t update_from(const TableShape& table, const std::string& from, const Strings& key,
                      const Strings& columns) override {
    const auto assign = [](auto& name) { return fmt::format("t.{0} = kept.{0}", quote(name)); };
    return target().execute(fmt::format("UPDATE {} AS kept JOIN {} AS t ON {} SET {}", from,
                                        own_rows(table), same_key(table, key, "kept"),
                                        join(columns, ", ", assign)));
  }

  // With a subquery the server would scan, and lock, the whole table.
  std::string delete_listed(const TableShape& table, const std::string& list,
                            const Strings& key) const override {
    return fmt::format("DELETE t FROM {} AS listed STRAIGHT_JOIN {} AS t ON {}", list,
                       own_rows(table), same_key(table, key, "listed"));
  }

  // Any other warning is still an error.
  int64_t write_laxly(const Strings& columns, const std::function<int64_t()>& write) override {
    target().execute(
        "SET @ibmsnap_mode = @@sql_mode, SESSION sql_mode = REPLACE(@@sql_mode, "
        "'STRICT_ALL_TABLES', 'ANSI_QUOTES')");
    target().set_lax_columns(columns);
    const auto end = [this] {
      target().set_lax_columns({});
      target().execute("SET SESSION sql_mode = @ibmsnap_mode");
    };
    try {
      const int64_t matched = write();
      end();
      return matched;
    } catch (const DatabaseError& error) {
      if (!error.transient()) end();
      throw;
    }
  }

  // Without TEMPORARY the statement would commit the transaction.
  void drop_temporary_table(const std::string& name) override {
    target().execute("DROP TEMPORARY TABLE " + name);
  }

 private:
  // MariaDB has the full names in a third column, since its newer collations fit several sets.
  bool has_collation(const std::string& name) {
    if (known_collations_.empty()) {
      known_collations_ = map_to(
          target().query("SELECT * FROM information_schema.collation_character_set_applicability"),
          [](Row row) { return Fields(row.from(row.width() > 2 ? 2 : 0)).text(); });
    }
    return contains(known_collations_, name);
  }

  Collations collations_;
  Strings known_collations_;  // until they are needed
  size_t packet_bytes_ = 0;
  bool folds_tables_ = false;
  bool needs_keys_ = false;
};

}  // namespace

std::unique_ptr<TargetEngine> mariadb_target(Connection& target) {
  return std::make_unique<MariadbTarget>(target);
}

}  // namespace synchpoint::apply
