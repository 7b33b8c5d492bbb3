#include "apply/postgresql/source.hpp"

#include <nlohmann/json.hpp>

#include "common/db/transaction.hpp"
#include "common/embedded_sql.hpp"
#include "common/postgresql/catalog.hpp"
#include "common/postgresql/dialect.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

std::string lock_statement(const std::vector<TableName>& tables) {
  return fmt::format("LOCK TABLE {} IN ACCESS SHARE MODE",
                     join(tables, ", ", [](auto& table) { return quote(table); }));
}

class PostgresqlSource final : public SourceEngine {
 public:
  explicit PostgresqlSource(Connection& source) : source_(source) {}

  Strings search_path() override { return postgresql::search_path(source_); }

  std::string how_to_grant_rights() override {
    return fmt::format(
        "Apply's role needs SELECT on the source tables, and: GRANT USAGE ON SCHEMA asn TO {0}; "
        "GRANT SELECT ON ALL TABLES IN SCHEMA asn TO {0}; GRANT INSERT ON asn.ibmsnap_signal TO "
        "{0}; "
        "GRANT INSERT, UPDATE, DELETE ON asn.ibmsnap_pruncntl, asn.ibmsnap_prune_set TO {0};",
        role_);
  }

  std::string own_rows(const TableShape& table) const override {
    return postgresql::own_rows(table);
  }

  std::vector<TypeDefinition> type_definitions(const TableName& table,
                                               const std::vector<int>& column_ids) override {
    const std::string ids = join(column_ids, ",", [](int id) { return std::to_string(id); });
    const Transaction scope(source_);
    source_.execute("SET LOCAL search_path = pg_catalog");  // so that every name has its schema
    const RowBatch rows = source_.query(
        embedded_sql("postgresql/used_types.sql") + embedded_sql("postgresql/type_definitions.sql"),
        {postgresql::table_oid(source_, table), "{" + ids + "}"});
    return map_to(rows, [](Row row) {
      Fields fields(row);
      return TypeDefinition{fields.table_name(), fields.text(),
                            nlohmann::json::parse(fields.text()).get<Strings>()};
    });
  }

  // Only a view keeps an expression's type with its limits. A WHERE clause refuses aggregates and
  // functions that return sets.
  ExpressionFacts examine_expression(const TableShape& table,
                                     const std::string& expression) override {
    const Transaction scope(source_);
    source_.execute(
        fmt::format("CREATE TEMPORARY VIEW synchpoint_expression AS SELECT ({0}\n) AS value "
                    "FROM (SELECT {1} FROM {2}) AS {3} WHERE ({0}\n) IS NULL",
                    expression, quote_list(map_to(table.columns, &Column::name)), own_rows(table),
                    quote(table.name.table)));
    const auto oid =
        source_.query_value("SELECT CAST(to_regclass('pg_temp.synchpoint_expression') AS oid)");
    return {postgresql::describe_by_oid(source_, oid.value_or("0")).value().columns.at(0).type,
            source_.query_flag(embedded_sql("postgresql/view_varies.sql"), {oid})};
  }

  // A CD table's statistics are always out of date, and mislead the planner into sorting.
  void prepare_to_read_changes() override { source_.execute("SET LOCAL enable_sort = off"); }

  bool has_old_writers(const Registration& registration) override {
    return registration.writer_horizon &&
           source_.query_flag(embedded_sql("postgresql/old_writers.sql"),
                              {registration.writer_horizon, quote(registration.source)});
  }

  // LOCK takes no snapshot. To one taken earlier, a table that was truncated or rewritten since
  // would look empty.
  std::string take_snapshot(const std::vector<TableName>& tables) override {
    source_.execute(lock_statement(tables));
    return source_.query_value("SELECT CAST(pg_current_snapshot() AS text)").value_or("");
  }

  std::string share_snapshot() override {
    return source_.query_value("SELECT pg_export_snapshot()").value_or("");
  }

  // DDL that waits for the first connection would keep this one waiting in turn.
  void join_snapshot(const std::string& name, const std::vector<TableName>& tables) override {
    source_.execute("SET TRANSACTION SNAPSHOT " + source_.dialect().literal(name));
    source_.execute(lock_statement(tables) + " NOWAIT");
  }

  // By ranges of pages, the same in each partition.
  Strings divide(const TableName& table) override {
    constexpr int64_t kFewestPages = 1024;
    constexpr int64_t kMostParts = 64;
    const int64_t pages =
        Fields(source_.query(
                   "SELECT greatest(pg_relation_size(root), (SELECT max(pg_relation_size(relid)) "
                   "FROM pg_partition_tree(root))) / CAST(current_setting('block_size') AS int) "
                   "FROM to_regclass(?) AS root",
                   {quote(table)})[0])
            .integer();
    const int64_t count = std::min(pages / kFewestPages, kMostParts);
    Strings conditions;
    for (int64_t part = 0; count > 1 && part < count; ++part) {
      conditions.push_back(fmt::format("ctid >= '({},0)'", pages * part / count));
      if (part + 1 < count)
        conditions.back() += fmt::format(" AND ctid < '({},0)'", pages * (part + 1) / count);
    }
    return conditions;
  }

  std::string unseen_by(const std::string& snapshot) const override {
    return fmt::format("NOT pg_visible_in_snapshot(CAST(CAST(ibmsnap_uowid AS text) AS xid8), {})",
                       source_.dialect().literal(snapshot));
  }

 private:
  Connection& source_;
  // Asked at once: after a refusal the transaction answers nothing.
  std::string role_ = source_.query_value("SELECT quote_ident(current_user)").value_or("");
};

}  // namespace

std::unique_ptr<SourceEngine> postgresql_source(Connection& source) {
  return std::make_unique<PostgresqlSource>(source);
}

}  // namespace synchpoint::apply
