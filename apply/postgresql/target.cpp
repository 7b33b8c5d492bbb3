#include "apply/postgresql/target.hpp"

#include "apply/postgresql/row_statements.hpp"
#include "apply/postgresql/twin.hpp"
#include "common/postgresql/catalog.hpp"
#include "common/postgresql/dialect.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

std::optional<ValueRule> rule_for_other(const ColumnType& source, const ColumnType& type) {
  // A user's type judges its input itself. Of the built-in ones, some would round or reformat.
  const bool takes_text = !type.built_in && (!source.built_in || source.kind == TypeKind::Text);
  const bool same = type.declaration == source.declaration ||
                    (type.base == source.base && !contains(type.declaration, '(') &&
                     !type.declaration.starts_with("interval "));
  return takes_text || same ? std::optional(ValueRule()) : std::nullopt;
}

class PostgresqlTarget final : public TargetEngine {
 public:
  explicit PostgresqlTarget(Connection& connection) : TargetEngine(connection) {
    try {
      // As for the server's own replication: no triggers, and so no foreign keys either.
      connection.execute("SET session_replication_role = replica");
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Denied) throw;
      constraints_suspended_ = false;
    }
  }

  std::string schema_for(const std::string& source_schema,
                         const std::optional<std::string>& requested) override {
    // A table of an engine without schemas.
    return requested.value_or(source_schema.empty() ? "public" : source_schema);
  }

  void require_valid_name(const std::string& name) const override {
    if (name.size() <= postgresql::kMaxNameBytes) return;
    throw UsageError("the name {} is longer than PostgreSQL's 63 bytes", spell(name));
  }

  std::string fold_column(const std::string& name) const override { return name; }

  Strings declare(const std::vector<NewColumn>& columns) override {
    return postgresql_declarations(columns);
  }

  std::optional<ValueRule> rule_for(const ColumnType& source, const Column& column) override {
    const ColumnType& type = column.type;
    std::optional<ValueRule> rule =
        type.kind == TypeKind::Other ? rule_for_other(source, type) : rule_by_kind(source, type);
    if (rule && source.origin != Engine::Postgresql) {
      const bool is_date = type.kind == TypeKind::Date || type.kind == TypeKind::DateTime ||
                           type.kind == TypeKind::Instant;
      rule->foreign = {.source = source.kind,
                       .target = type.kind,
                       .no_zero_byte = source.kind == TypeKind::Text,
                       .real_dates = is_date};
    }
    return rule;
  }

  std::string_view exact_collation() const override { return "\"C\""; }

  // The binary form of other types may hold OIDs, or differ between versions.
  bool packs_portably(const ColumnType& type) const override {
    return type.built_in &&
           (type.kind != TypeKind::Other ||
            contains(Strings{"pg_catalog.json", "pg_catalog.jsonb", "pg_catalog.inet"}, type.base));
  }

  std::unique_ptr<Twin> create_twin(const TableShape& table, const TableName& name) override {
    return postgresql_twin(target(), table, name);
  }

  void create_schema(const std::string& name) override {
    // IF NOT EXISTS would ask for the right to create one even if it does exist.
    if (target().query_flag("SELECT true FROM pg_namespace WHERE nspname = ?", {name})) return;
    target().execute("CREATE SCHEMA " + quote(name));
  }

  bool has_user_types() const override { return true; }

  void provide_types(const std::vector<TypeDefinition>& types) override {
    for (const TypeDefinition& type : types) {
      create_schema(type.name.schema);
      if (target().query_flag("SELECT to_regtype(?) IS NOT NULL", {quote(type.name)})) {
        add_labels(type);
      } else if (!type.create.empty()) {
        target().execute(type.create);
      }
    }
  }

  void rename_table(const TableName& from, const TableName& to) override {
    if (from.table != to.table) TargetEngine::rename_table(from, {"", to.table});
    if (from.schema == to.schema) return;
    create_schema(to.schema);
    target().execute(fmt::format("ALTER TABLE {} SET SCHEMA {}",
                                 quote(TableName{from.schema, to.table}), quote(to.schema)));
  }

  void retype_column(const TableShape& table, const Column& column,
                     const std::string& declaration) override {
    // Within one base type the server converts by itself, and often need not rewrite the table.
    const auto family = [](const std::string& type) { return type.substr(0, type.find('(')); };
    const bool related = family(declaration) == family(column.type.declaration) ||
                         (declaration == "text" && column.type.kind == TypeKind::Text);
    const std::string name = quote(column.name);
    alter_column(
        table, column,
        related ? "TYPE " + declaration
                : fmt::format("TYPE {0} USING CAST(CAST({1} AS text) AS {0})", declaration, name));
  }

  void allow_null(const TableShape& table, const Column& column) override {
    alter_column(table, column, "DROP NOT NULL");
  }

  void drop_key(const TableShape& table, const std::optional<std::string>& index) override {
    const auto primary = target().query_value(
        "SELECT conname FROM pg_constraint WHERE conrelid = to_regclass(?) AND contype = 'p'",
        {quote(table.name)});
    target().execute(index ? "DROP INDEX " + quote(TableName{table.name.schema, *index})
                           : fmt::format("ALTER TABLE {} DROP CONSTRAINT {}", quote(table.name),
                                         quote(primary.value_or(""))));
  }

  std::optional<std::string> missing_rights(const TableShape& table, bool only_inserts) override {
    const auto lacks = [this](const char* kind, const std::string& name, const Strings& rights) {
      return any_of(rights, [&](const std::string& right) {
        return !target().query_flag(
            fmt::format("SELECT has_{}_privilege(CAST(? AS text), '{}')", kind, right), {name});
      });
    };
    const Strings rights =
        only_inserts ? Strings{"INSERT"} : Strings{"SELECT", "INSERT", "UPDATE", "DELETE"};
    if (lacks("table", quote(table.name), rights)) {
      return fmt::format("permission denied. Run: GRANT {} ON {} TO {};", join(rights, ", "),
                         to_string(table.name), role_);
    }
    for (const Column& column : table.columns) {
      if (column.sequence && !only_inserts &&
          lacks("sequence", *column.sequence, {"SELECT", "UPDATE"})) {
        return fmt::format(
            "Apply advances its sequence. Run: GRANT SELECT, UPDATE ON SEQUENCE {} TO {};",
            *column.sequence, role_);
      }
    }
    return std::nullopt;
  }

  bool fires_triggers() const override { return !constraints_suspended_; }

  std::vector<ForeignKey> enforced_foreign_keys() override {
    return constraints_suspended_ ? std::vector<ForeignKey>() : postgresql::foreign_keys(target());
  }

  std::string how_to_suspend_constraints() override {
    return fmt::format("GRANT SET ON PARAMETER session_replication_role TO {};", role_);
  }

  void write_as_application() override {
    if (std::exchange(constraints_suspended_, false))
      target().execute("SET session_replication_role = origin");
    // The rows to be written have just been read and locked. Taking them to be on disk, the planner
    // would scan the whole table for each batch.
    target().execute("SET random_page_cost = 1.1");
  }

  void check_constraints() override {
    target().execute("SET CONSTRAINTS ALL IMMEDIATE");
    begin_writing();
  }

  std::string value_sql(const WrittenColumn& written, Field value) const override {
    return fmt::format("CAST({} AS {})", value ? target().dialect().literal(*value) : "NULL",
                       written.column.type.base);
  }

  std::vector<Select> select_by_keys(const TableShape& table, WrittenColumns key,
                                     const RowBatch& keys, bool locks) const override {
    const Params arrays = column_arrays(keys);
    const std::string rows = replace_markers(rows_by_arrays(table, key), [&](size_t index) {
      return target().dialect().literal(arrays.at(index).text.value());
    });
    // In one order, so that two uploads wait for each other without a deadlock.
    const std::string order = join(key, ", ", [&](auto& written) {
      return quote(table.name.table) + "." + quote(written.column.name);
    });
    return {{.from = locks ? fmt::format("{} ORDER BY {} FOR NO KEY UPDATE", rows, order) : rows}};
  }

  void begin_writing() override { target().execute("SET CONSTRAINTS ALL DEFERRED"); }
  std::string own_rows(const TableShape& table) const override {
    return postgresql::own_rows(table);
  }

  int64_t update_rows(const TableShape& table, WrittenColumns values, WrittenColumns key,
                      const RowBatch& rows) override {
    return target().execute(update_by_arrays(table, values, key), column_arrays(rows));
  }

  void upsert_rows(const TableShape& table, WrittenColumns columns, size_t key_width,
                   const RowBatch& rows) override {
    target().execute(upsert_by_arrays(table, columns, key_width), column_arrays(rows));
  }

  int64_t delete_rows(const TableShape& table, WrittenColumns key, const RowBatch& rows,
                      const std::optional<std::string>& condition) override {
    std::string statement = delete_by_arrays(table, key);
    // The user's words mean the table's own name and columns, and not the statement's.
    if (condition)
      statement += fmt::format(" AND (SELECT ({}\n) FROM (SELECT t.*) AS {})", *condition,
                               quote(table.name.table));
    return target().execute(statement, column_arrays(rows));
  }

  int64_t delete_matching(const TableShape& table, WrittenColumns columns, size_t indexed,
                          const RowBatch& rows) override {
    return target().execute(delete_matching_by_arrays(table, columns, indexed),
                            column_arrays(rows));
  }

  // Even a foreign key that cannot be deferred is checked only at the end of a statement.
  int64_t execute_together(const Strings& statements) override {
    if (constraints_suspended_ || statements.size() < 2)
      return TargetEngine::execute_together(statements);
    Strings steps;
    Strings counts;
    for (const std::string& statement : statements) {
      counts.push_back(fmt::format("(SELECT count(*) FROM step{})", steps.size()));
      steps.push_back(fmt::format("step{} AS ({} RETURNING 1)", steps.size(), statement));
    }
    return Fields(target().query(
                      fmt::format("WITH {} SELECT {}", join(steps, ", "), join(counts, " + ")))[0])
        .integer();
  }

  void advance_sequence(const Column& column, ValueRule::Range written) override {
    const std::string& sequence = column.sequence.value();
    target().query(fmt::format(
        "SELECT setval(seqrelid, furthest) FROM {} AS state, pg_sequence, LATERAL (SELECT "
        "CASE WHEN seqincrement > 0 THEN least({}, seqmax) ELSE greatest({}, seqmin) END) "
        "AS written (furthest) WHERE seqrelid = state.tableoid AND (sign(seqincrement) = "
        "sign(CAST(furthest AS numeric) - last_value) OR (furthest = last_value AND NOT "
        "is_called))",
        sequence, written.most, written.least));
  }

  // Without the right to, the server only warns.
  void analyze(const TableName& table) override { target().execute("ANALYZE " + quote(table)); }

 private:
  void alter_column(const TableShape& table, const Column& column, const std::string& action) {
    target().execute(fmt::format("ALTER TABLE {} ALTER COLUMN {} {}", quote(table.name),
                                 quote(column.name), action));
  }

  // From the last to the first, so that the label before which one belongs exists by then.
  void add_labels(const TypeDefinition& type) {
    const Strings present = target().query_column(
        "SELECT enumlabel FROM pg_enum WHERE enumtypid = to_regtype(?)", {quote(type.name)});
    const Dialect& sql = target().dialect();
    std::string place;
    for (auto label = type.enum_labels.rbegin(); label != type.enum_labels.rend(); ++label) {
      if (!contains(present, *label)) {
        target().execute(fmt::format("ALTER TYPE {} ADD VALUE IF NOT EXISTS {}{}", quote(type.name),
                                     sql.literal(*label), place));
      }
      place = " BEFORE " + sql.literal(*label);
    }
  }

  bool constraints_suspended_ = true;
  std::string role_ = target().query_value("SELECT quote_ident(current_user)").value_or("");
};

}  // namespace

Strings postgresql_declarations(const std::vector<NewColumn>& columns) {
  return map_to(columns, [](const NewColumn& column) {
    const std::string& type = column.type.declaration;
    const bool identity =
        column.numbered && contains(Strings{"smallint", "integer", "bigint"}, type);
    return identity ? type + " GENERATED BY DEFAULT AS IDENTITY" : type;
  });
}

std::unique_ptr<TargetEngine> postgresql_target(Connection& target) {
  return std::make_unique<PostgresqlTarget>(target);
}

}  // namespace synchpoint::apply
