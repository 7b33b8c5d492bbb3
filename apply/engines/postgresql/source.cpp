#include "apply/engines/postgresql/engine.hpp"

#include <set>
#include <tuple>

#include "apply/engines/postgresql/collations.hpp"
#include "apply/engines/postgresql/expressions.hpp"
#include "apply/engines/postgresql/standby_snapshot.hpp"
#include "apply/engines/postgresql/user_types.hpp"
#include "common/base/embedded_sql.hpp"
#include "common/base/json.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/postgresql/catalog.hpp"
#include "common/engines/postgresql/dialect.hpp"
#include "common/engines/postgresql/publication.hpp"
#include "common/engines/postgresql/session.hpp"
#include "common/engines/postgresql/standbys.hpp"

namespace synchpoint::apply {
namespace {

std::string lock_statement(const std::vector<TableName>& tables) {
  return fmt::format("LOCK TABLE {} IN ACCESS SHARE MODE",
                     join(tables, ", ", [](auto& table) { return quote(table); }));
}

std::string name_array(const std::vector<TableName>& tables) {
  return postgresql::array_literal(map_to(tables, [](auto& table) { return quote(table); }));
}

std::vector<TableName> table_names(const RowBatch& rows) {
  return map_to(rows, [](Row row) { return Fields(row).table_name(); });
}

class PostgresqlSource final : public SourceEngine {
 public:
  explicit PostgresqlSource(Connection& source) : source_(source) {}

  Strings search_path() override { return postgresql::search_path(source_); }

  std::string how_to_grant_rights() override {
    const Connection& store = source_.store();
    return fmt::format(
        "Apply's role needs SELECT on the source tables, and{2}: GRANT USAGE ON SCHEMA {1} TO {0}; "
        "GRANT SELECT ON ALL TABLES IN SCHEMA {1} TO {0}; GRANT INSERT ON {1}.ibmsnap_signal TO "
        "{0}; GRANT INSERT, UPDATE, DELETE ON {1}.ibmsnap_pruncntl, {1}.ibmsnap_prune_set TO {0};",
        store_role_, store.control_table("").schema,
        source_.is_distributed() ? " at the distribution database" : "");
  }

  std::vector<TableName> readable_tables() override {
    return table_names(source_.query(embedded_sql("postgresql/readable_tables.sql")));
  }

  std::vector<TableName> views() override {
    return table_names(
        source_.query("SELECT schemaname, viewname FROM pg_views WHERE schemaname NOT IN "
                      "('pg_catalog', 'information_schema')"));
  }

  std::optional<std::string> view_definition(const TableName& view) override {
    return source_.query_value(
        "SELECT pg_get_viewdef(oid) FROM pg_class WHERE oid = CAST(? AS oid) AND relkind = 'v'",
        {oid_of(view)});
  }

  std::optional<TableName> resolve_table(const std::string& spelt, bool only) override {
    const std::vector<TableName> found =
        table_names(source_.query("SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON "
                                  "n.oid = relnamespace WHERE c.oid = to_regclass(?) AND "
                                  "CASE WHEN ? THEN relkind = 'r' ELSE relkind = 'p' OR NOT EXISTS "
                                  "(SELECT FROM pg_inherits WHERE inhparent = c.oid) END",
                                  {spelt, only}));
    return found.empty() ? std::nullopt : std::optional(found.front());
  }

  std::optional<TableShape> describe(const TableName& table) override {
    const auto oid = oid_of(table);
    return oid ? postgresql::describe_by_oid(source_, *oid) : std::nullopt;
  }

  bool numbers_columns() const override { return true; }
  std::vector<ForeignKey> foreign_keys() override { return postgresql::foreign_keys(source_); }

  int64_t estimate_rows(const Select& select) override {
    const auto plan = source_.query_value("EXPLAIN (FORMAT JSON) SELECT FROM " + select.from);
    try {
      const double rows = parse_json(plan.value_or("")).at(0).at("Plan").at("Plan Rows");
      return static_cast<int64_t>(std::clamp(rows, 0.0, 1e15));
    } catch (const nlohmann::json::exception&) {
      return 0;  // it is only a guess
    }
  }

  std::string own_rows(const TableShape& table) const override {
    return postgresql::own_rows(table);
  }

  std::vector<TypeDefinition> type_definitions(const TableName& table,
                                               const std::vector<int>& column_ids) override {
    const std::string ids = join(column_ids, ",", [](int id) { return std::to_string(id); });
    const Transaction scope(source_);
    source_.execute(
        "SET LOCAL search_path = pg_catalog, pg_temp");  // so that every name has its schema
    const std::string needed = embedded_sql("postgresql/used_types.sql") +
                               ", needed AS (SELECT type_id, max(depth) AS depth FROM used "
                               "WHERE attnum = ANY (CAST(? AS int[])) GROUP BY type_id)\n";
    const Params columns{oid_of(table), "{" + ids + "}"};
    std::vector<TypeDefinition> definitions = collation_definitions(needed, columns);
    for (TypeDefinition& type : read_type_definitions(source_, needed, columns))
      definitions.push_back(std::move(type));
    return definitions;
  }

  Meaning meaning_of(const TableName& /*table*/, const Column& column) override {
    if (column.type.base.starts_with("pg_catalog._")) return {Meaning::Kind::Array};
    if (column.type.built_in) return {};
    if (column.type.base.ends_with(".citext")) return {Meaning::Kind::CaselessText};
    Strings labels = source_.query_column(
        "SELECT enumlabel FROM pg_enum WHERE enumtypid = to_regtype(?) ORDER BY enumsortorder",
        {column.type.base});
    return labels.empty() ? Meaning() : Meaning{Meaning::Kind::Labels, std::move(labels)};
  }

  bool has_partition_tables() override {
    return source_.query_flag("SELECT true FROM pg_partitioned_table LIMIT 1");
  }

  TextEquality equality_of(const ColumnType& type) const override {
    return {.ignores_case = type.base.ends_with(".citext")};
  }

  std::optional<Collation> default_collation() override {
    if (!default_collation_) default_collation_ = database_collation(source_);
    return default_collation_;
  }

  std::optional<LiveTable> live_table(const Registration& registration) const override {
    const auto table = postgresql::describe_by_oid(source_, registered_oid(registration));
    if (!table) return std::nullopt;
    LiveTable live{.table = own_rows(*table), .shape = *table};
    for (const Column& each : table->columns) live.columns[each.id] = each.name;
    return live;
  }

  bool may_be_stored_otherwise(const Registration& registration,
                               const RegisteredColumn& generated) const override {
    const std::tuple column{registration.id, registration.shape_level, generated.id};
    if (surely_computed_.contains(column)) return false;
    const auto live = live_table(registration);
    const bool calls_function =
        live && live->columns.contains(generated.id) &&
        !postgresql::columns_generated_by_functions(source_, registered_oid(registration),
                                                    {live->columns.at(generated.id)})
             .empty();
    if (!calls_function) surely_computed_.insert(column);
    return calls_function;
  }

  std::vector<int> omissible_columns(const Registration& table) override {
    return map_to(
        source_.query(embedded_sql("postgresql/omissible_columns.sql"), {registered_oid(table)}),
        [](Row row) { return Fields(row).small_integer(); });
  }

  std::string omits(const std::vector<int>& column_ids) const override {
    return fmt::format("cd.{} && '{{{}}}'", kUnchangedColumn,
                       join(column_ids, ",", [](int id) { return std::to_string(id); }));
  }

  std::optional<std::string> harm_of_detail(const Registration& table) override {
    for (const capture::Part& part : parts_of(table)) {
      if (auto harm = capture::harm_of_capturing(table, part)) return harm;
    }
    return std::nullopt;
  }

  bool provide_detail(const Registration& table) override {
    Strings statements;
    for (const capture::Part& part : parts_of(table)) {
      if (!capture::gets_full_identity(table, part)) continue;
      if (!part.owned) return false;
      statements.push_back(capture::set_identity(part, "FULL"));
    }
    try {
      Transaction transaction(source_);
      postgresql::execute_briefly(source_, statements);
      transaction.commit();
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Contention) throw;
      return false;
    }
    for (const std::string& statement : statements) log::info("ran {}", statement);
    return true;
  }

  ExpressionFacts examine_expression(const std::string& rows, const std::string& expression,
                                     const std::optional<Strings>& groups) override {
    return examine_in_view(source_, rows, expression, groups);
  }

  bool has_changes_beside_tables() const override { return !source_.is_distributed(); }

  ColumnType plain_type(const ColumnType& type) const override {
    ColumnType plain = type;
    if (!type.base.starts_with("pg_catalog.")) plain.base = "pg_catalog.text";
    if (!type.built_in) plain.declaration = plain.base;
    if (!type.collation.starts_with("pg_catalog.")) plain.collation.clear();
    return plain;
  }

  std::string checked(const std::string& value, const ColumnType& type) const override {
    const ColumnType there = type_in_changes(type);
    if (there.base == type.base) return typed(value, type);
    return with_labels_checked(source_, value, type).value_or(typed(value, there));
  }

  std::string stand_in(const RegisteredColumn& column) const override {
    const ColumnType type = type_in_changes(column.type);
    return fmt::format("CAST(NULL AS {}){}", type.declaration,
                       type.collation.empty() ? "" : " COLLATE " + type.collation);
  }

  bool has_lateral_rows() const override { return true; }

  std::string typed(const std::string& expression, const ColumnType& type) const override {
    return fmt::format("CAST(({}\n) AS {})", expression, type.base);
  }

  std::string as_text(const std::string& expression, const ColumnType& /*type*/) const override {
    return expression;
  }

  std::string either(const Strings& values, const ColumnType& type) const override {
    return typed("COALESCE(" +
                     join(values, ", ", [](auto& value) { return "CAST(" + value + " AS text)"; }) +
                     ")",
                 type);
  }

  std::string exact(const std::string& value) const override {
    return fmt::format("CAST({} AS text) COLLATE \"C\"", value);
  }

  // The statistics of changes are always out of date, and mislead the planner into sorting a CCD's.
  // Those that are joined with UOW must be sorted.
  void prepare_to_read_changes() override {
    source_.execute(
        "SELECT set_config('enable_sort', 'off', true), set_config('work_mem', '64MB', true)");
  }

  // A standby does not show what they write.
  bool has_old_writers(const Registration& registration) override {
    if (registration.writer_horizon && is_standby()) {
      return source_.query_flag("SELECT pg_snapshot_xmin(pg_current_snapshot()) < CAST(? AS xid8)",
                                {registration.writer_horizon});
    }
    return registration.writer_horizon &&
           source_.query_flag(embedded_sql("postgresql/old_writers.sql"),
                              {registration.writer_horizon, quote(registration.source)});
  }

  bool has_open_writers(const std::vector<TableName>& tables) override {
    return source_.query_flag(
        "SELECT true FROM pg_locks JOIN pg_database d ON d.oid = database WHERE datname = "
        "current_database() AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock') AND "
        "coalesce(pg_partition_root(relation), relation) IN (SELECT to_regclass(name) FROM "
        "unnest(CAST(? AS text[])) AS name) LIMIT 1",
        {name_array(tables)});
  }

  // LOCK refuses materialized views and foreign tables, and a role that may read only some columns.
  std::vector<TableName> lockable(const std::vector<TableName>& tables) override {
    return table_names(source_.query(
        "SELECT nspname, relname FROM unnest(CAST(? AS text[])) AS given (name) "
        "JOIN pg_class c ON c.oid = to_regclass(name) JOIN pg_namespace n ON n.oid = relnamespace "
        "WHERE relkind IN ('r', 'p', 'v') AND has_table_privilege(c.oid, 'SELECT')",
        {name_array(tables)}));
  }

  bool snapshot_checks_names() const override { return true; }

  // LOCK takes no snapshot. To one taken earlier, a table that was truncated or rewritten since
  // would look empty.
  std::string take_snapshot(const std::vector<TableName>& tables, bool meets_capture) override {
    const auto lock = [&] {
      if (!tables.empty()) source_.execute(lock_statement(tables));
    };
    std::string snapshot;
    if (meets_capture && is_standby()) {
      snapshot = take_standby_snapshot(source_, lock);
    } else {
      lock();
      snapshot = source_.query_value("SELECT CAST(pg_current_snapshot() AS text)").value_or("");
    }
    if (meets_capture) require_registered_tables(tables);
    return snapshot;
  }

  std::string share_snapshot() override {
    return source_.query_value("SELECT pg_export_snapshot()").value_or("");
  }

  // DDL that waits for the first connection would keep this one waiting in turn.
  void join_snapshot(const std::string& name, const std::vector<TableName>& tables) override {
    source_.execute("SET TRANSACTION SNAPSHOT " + source_.dialect().literal(name));
    if (!tables.empty()) source_.execute(lock_statement(tables) + " NOWAIT");
  }

  std::optional<std::string> session_id() override {
    return source_.query_value("SELECT pg_backend_pid()");
  }

  // Capture gives up by itself, and tries again later.
  bool is_in_the_way(const Strings& sessions, const std::vector<TableName>& /*tables*/) override {
    return source_.query_flag(
        "SELECT true FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE NOT granted AND "
        "application_name <> 'synchpoint' AND pg_blocking_pids(pid) && CAST(? AS int[]) LIMIT 1",
        {postgresql::array_literal(sessions)});
  }

  void end_session(const std::string& id) override {
    source_.query("SELECT pg_terminate_backend(CAST(? AS int))", {id});
  }

  // By ranges of pages, the same in each partition.
  Strings divide(const TableName& table, int64_t most_parts) override {
    constexpr int64_t kFewestPages = 1024;
    const int64_t pages =
        Fields(source_.query(
                   "SELECT greatest(pg_relation_size(root), (SELECT max(pg_relation_size(relid)) "
                   "FROM pg_partition_tree(root))) / CAST(current_setting('block_size') AS int) "
                   "FROM to_regclass(?) AS root",
                   {quote(table)})[0])
            .integer();
    const int64_t count = std::min(pages / kFewestPages, most_parts);
    Strings conditions;
    for (int64_t part = 0; count > 1 && part < count; ++part) {
      conditions.push_back(fmt::format("ctid >= '({},0)'", pages * part / count));
      if (part + 1 < count)
        conditions.back() += fmt::format(" AND ctid < '({},0)'", pages * (part + 1) / count);
    }
    return conditions;
  }

  // A rewrite moves rows, and gives the table another file. A distribution database would not
  // show that a failover has lost some.
  std::string storage_signature(const TableName& table) override {
    return source_
        .query_value(
            "SELECT concat(pg_relation_filenode(root), (SELECT "
            "array_agg(pg_relation_filenode(relid) "
            "ORDER BY relid) FROM pg_partition_tree(root)), CASE WHEN ? THEN "
            "pg_postmaster_start_time() END) FROM to_regclass(?) AS root",
            {source_.is_distributed(), quote(table)})
        .value_or("");
  }

  bool follows(const std::string& snapshot, const std::string& earlier) override {
    try {
      return source_.query_flag(
          "SELECT pg_snapshot_xmax(a) BETWEEN pg_snapshot_xmax(b) AND "
          "pg_snapshot_xmax(pg_current_snapshot()) "
          "AND NOT EXISTS (SELECT FROM pg_snapshot_xip(a) AS open (id) WHERE "
          "pg_visible_in_snapshot(id, b)) "
          "FROM CAST(? AS pg_snapshot) AS a, CAST(? AS pg_snapshot) AS b",
          {snapshot, earlier});
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      throw UsageError("--as-of takes what SELECT pg_current_snapshot() gives: {}", error.what());
    }
  }

  // On a copy of Capture's slot, which a Capture that starts meanwhile must find free.
  bool is_captured_to_the_end(const std::vector<TableName>& tables) override {
    const std::string copy = "synchpoint_glance_" + random_token();
    try {
      if (!source_.query_flag(
              "SELECT pg_copy_logical_replication_slot(s.slot_name, CAST(? AS name), true) IS NOT "
              "NULL FROM pg_replication_slots s "
              "WHERE s.slot_name = 'synchpoint_' || s.datoid AND s.database = current_database() "
              "AND s.confirmed_flush_lsn <= CAST(? AS pg_lsn)",
              {copy, ControlTables(source_.store()).select("restart", "log_position", {})[0][0]})) {
        return false;
      }
      const bool nothing_unread = source_.query_flag(embedded_sql("postgresql/unread_changes.sql"),
                                                     {name_array(tables), copy});
      drop_slot(copy);
      return nothing_unread;
    } catch (const DatabaseError& error) {
      if (error.fault() == Fault::ConnectionLost) throw;
      log::debug("cannot look at the log: {}", error.what());
      drop_slot(copy);
      return false;
    }
  }

  std::string unseen_by(const std::string& snapshot) const override {
    return fmt::format("NOT pg_visible_in_snapshot(CAST(CAST(ibmsnap_uowid AS text) AS xid8), {})",
                       source_.dialect().literal(snapshot));
  }

 private:
  bool is_standby() const { return source_.is_distributed() && capture::is_in_recovery(source_); }

  // Capture's fingerprint has the table's OID, which holds whatever has become of its name.
  std::string registered_oid(const Registration& table) const {
    const RowBatch rows = ControlTables(source_.store())
                              .select("register", "CAST(fingerprint AS jsonb) ->> 'table'",
                                      {{"registration_id", table.id}});
    return std::string(rows.empty() ? "0" : rows[0][0].value_or("0"));
  }

  std::vector<capture::Part> parts_of(const Registration& table) const {
    return capture::read_parts(source_, parse_integer(registered_oid(table)).value_or(0));
  }

  // Two tables may swap names, and swap back before Capture looks.
  void require_registered_tables(const std::vector<TableName>& tables) {
    const RowBatch registered =
        ControlTables(source_.store())
            .query(
                "SELECT json_object_agg(format('%I.%I', source_owner, source_table), "
                "CAST(nullif(fingerprint, "
                "'') AS jsonb) ->> 'table') FROM {register} WHERE source_structure = 1 AND state "
                "<> 'D' AND source_table = ANY (CAST(? AS text[]))",
                {postgresql::array_literal(map_to(tables, &TableName::table))});
    const auto other = source_.query_value(
        "SELECT name FROM unnest(CAST(? AS text[])) AS given (name) "
        "JOIN pg_class c ON c.oid = to_regclass(name) JOIN pg_namespace n ON n.oid = relnamespace "
        "WHERE CAST(? AS jsonb) ->> format('%I.%I', nspname, relname) <> CAST(c.oid AS text)",
        {name_array(tables), registered[0][0]});
    if (other) throw DatabaseError(Fault::Undefined, "42P01", *other + " is now another table");
  }

  // Of the user's own collations that these columns, or their fields, have.
  std::vector<TypeDefinition> collation_definitions(const std::string& needed,
                                                    const Params& columns) {
    const RowBatch rows = source_.query(
        needed +
            "SELECT DISTINCT nspname, collname, c.oid FROM pg_attribute JOIN pg_collation c ON "
            "c.oid = attcollation JOIN pg_namespace n ON n.oid = collnamespace "
            "WHERE nspname <> 'pg_catalog' AND attrelid = ANY (ARRAY(SELECT typrelid FROM needed "
            "JOIN pg_type t ON t.oid = type_id) || CAST(? AS oid)) "
            "AND (attrelid <> CAST(? AS oid) OR attnum = ANY (CAST(? AS int[])))",
        {columns[0], columns[1], columns[0], columns[0], columns[1]});
    return map_to(rows, [this](Row row) {
      Fields fields(row);
      const TableName name = fields.table_name();
      return collation_definition(source_, name, fields.integer());
    });
  }

  std::optional<std::string> oid_of(const TableName& table) {
    return source_.query_value(
        "SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
        "WHERE nspname = CAST(? AS name) AND relname = CAST(? AS name)",
        {table.schema, table.table});
  }

  void drop_slot(const std::string& name) {
    source_.query(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = ?",
        {name});
  }

  Connection& source_;
  std::optional<Collation> default_collation_;
  mutable std::set<std::tuple<int, int, int>>
      surely_computed_;  // registration, shape level, column
  // Asked at once: after a refusal the transaction answers nothing.
  std::string store_role_ =
      source_.store().query_value("SELECT quote_ident(current_user)").value_or("");
};

}  // namespace

std::unique_ptr<SourceEngine> postgresql_source(Connection& source) {
  return std::make_unique<PostgresqlSource>(source);
}

}  // namespace synchpoint::apply
