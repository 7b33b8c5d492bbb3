#include "apply/engines/clickhouse/engine.hpp"

#include "apply/engines/clickhouse/dialect.hpp"
#include "apply/engines/clickhouse/tables.hpp"
#include "apply/engines/clickhouse/versions.hpp"

namespace synchpoint::apply {
namespace {

using clickhouse::Type;

class ClickhouseTarget final : public TargetEngine {
 public:
  explicit ClickhouseTarget(clickhouse::Servers& servers)
      : TargetEngine(servers), tables_(servers), versions_(versioned_rows(servers)) {}

  VersionedRows* versions() override { return versions_.get(); }

  bool can(Ability ability) const override {
    return ability != Ability::CloneTables && ability != Ability::UndoDdl;
  }

  std::string schema_for(const std::string& /*source_schema*/,
                         const std::optional<std::string>& requested) override {
    if (!requested || requested == parse_server_url(target().address()).database) return "";
    throw UsageError(
        "ClickHouse has no schemas, and Apply keeps to the address's database. Tell tables apart "
        "with --target-prefix or --into.");
  }

  void require_valid_name(const std::string& name) const override {
    if (contains(
            Strings{clickhouse::kVersionColumn, clickhouse::kDeletedColumn, clickhouse::kIdColumn},
            name))
      throw UsageError("Apply needs the name {} at ClickHouse", name);
  }
  std::string fold_column(const std::string& name) const override { return name; }

  Strings declare(const std::vector<NewColumn>& columns) override {
    return map_to(columns, clickhouse::declaration_for);
  }

  Strings familiar_types(const TableName& /*table*/, const NewColumn& column,
                         const Meaning& meaning) override {
    const auto array = column.is_key || meaning.kind != Meaning::Kind::Array
                           ? std::nullopt
                           : clickhouse::plain_array_for(column.type);
    return array ? Strings{*array} : Strings();
  }

  std::optional<ValueRule> rule_for(const ColumnType& source, const Column& column) override {
    return rule_between(source, Type(column.type.declaration));
  }
  Spelling spelling(const ColumnType& source, const WrittenColumn& written) const override {
    return spelling_between(source, Type(written.column.type.declaration), written.rule);
  }
  std::string_view exact_collation() const override { return "none"; }

  std::string_view table_options() const override { return stage_options_; }
  void drop_table(const TableName& table) override { tables_.drop(table); }
  void rename_table(const TableName& from, const TableName& to) override {
    tables_.rename(from, to);
  }

  void add_column(const TableName& table, const std::string& name,
                  const std::string& declaration) override {
    tables_.alter(table, fmt::format("ADD COLUMN IF NOT EXISTS {} {}", quote(name), declaration));
  }
  void rename_column(const TableName& table, const std::string& from,
                     const std::string& to) override {
    tables_.alter(table, fmt::format("RENAME COLUMN IF EXISTS {} TO {}", quote(from), quote(to)));
  }
  void drop_column(const TableName& table, const std::string& name) override {
    tables_.alter(table, "DROP COLUMN IF EXISTS " + quote(name));
  }

  // A value that did not convert would leave the table unreadable.
  void retype_column(const TableShape& table, const Column& column,
                     const std::string& declaration) override {
    if (declaration == column.type.declaration) return;
    target().query(
        fmt::format("SELECT sum(throwIf(isNotNull({1}) AND isNull(CAST({1} AS {2})))) FROM {0}",
                    tables_.all_versions(table.name), quote(column.name), declaration));
    tables_.alter(table.name, fmt::format("MODIFY COLUMN {} {}", quote(column.name), declaration));
  }

  void allow_null(const TableShape& table, const Column& column) override {
    const Type type(column.type.declaration);
    if (type.kind != Type::Kind::Array) retype_column(table, column, "Nullable(" + type.bare + ")");
  }
  void drop_key(const TableShape& /*table*/, const std::optional<std::string>& /*index*/) override {
    throw Failure("its sorting key must change");
  }

  // Until the values are stored, they would go with the default.
  void add_filled_column(const TableName& table, const std::string& name,
                         const std::string& declaration, const std::string& constant) override {
    add_column(table, name, declaration + " DEFAULT " + constant);
    tables_.alter(table, "MATERIALIZE COLUMN " + quote(name));
  }
  void drop_default(const TableName& table, const std::string& column) override {
    tables_.alter(table, fmt::format("MODIFY COLUMN {} REMOVE DEFAULT", quote(column)));
  }
  void provide_index(const TableName& /*table*/, const Strings& /*columns*/) override {}

  std::optional<std::string> missing_rights(const TableShape& /*table*/,
                                            bool /*only_inserts*/) override {
    return missing_stage_rights({});
  }
  std::optional<std::string> missing_stage_rights(const Strings& /*schemas*/) override {
    constexpr std::string_view kRights =
        "SELECT, INSERT, ALTER TABLE, TRUNCATE, CREATE TABLE, DROP TABLE, CREATE VIEW, DROP VIEW";
    const std::string rights =
        fmt::format("{} ON {}.*", kRights, quote(parse_server_url(target().address()).database));
    if (target().query_flag("CHECK GRANT " + rights)) return std::nullopt;
    return fmt::format("GRANT {} TO {};", rights,
                       quote(target().query_value("SELECT currentUser()").value_or("")));
  }
  void write_as_application() override {}

  // Of each server's own table, since the view and the Distributed table may be yet to come.
  bool holds_rows(const TableShape& table, const std::optional<std::string>& condition) override {
    const std::string query =
        "SELECT 1 FROM " +
        rows_where(quote(clickhouse::rows_table(table.name)) + " FINAL", condition) + " LIMIT 1";
    return std::ranges::any_of(clickhouse::Servers::of(target()).hosts(), [&query](auto& host) {
      return !clickhouse::Servers::ask(host, query).empty();
    });
  }

  std::string as_text(const WrittenColumn& written) const override {
    return clickhouse::as_text(quote(written.column.name), Type(written.column.type.declaration),
                               written.rule.form == ValueRule::Form::Bytes);
  }
  std::string exactly(const WrittenColumn& written) const override {
    return "toString(" + as_text(written) + ")";
  }

  void check_predicate(const TableShape& /*table*/, const std::string& /*predicate*/) override {
    throw UsageError(
        "a ClickHouse target takes no --target-where. Give each member a table of its own, and "
        "refresh all of it.");
  }

  std::string value_sql(const WrittenColumn& written, Field value) const override {
    return constant(value, Type(written.column.type.declaration));
  }

  // These three get only stages.
  int64_t delete_rows(const TableShape& table, WrittenColumns key, const RowBatch& rows,
                      const std::optional<std::string>& /*condition*/) override {
    const auto tuple_of = [&](Row row) {
      size_t column = 0;
      return "(" +
             join(key, ", ", [&](auto& written) { return value_sql(written, row[column++]); }) +
             ")";
    };
    const std::string listed = fmt::format(
        "({}) IN ({})", join(key, ", ", [](auto& written) { return quote(written.column.name); }),
        join(rows, ", ", tuple_of));
    const int64_t found = Fields(target().query(fmt::format("SELECT count() FROM {} WHERE {}",
                                                            quote(table.name), listed))[0])
                              .integer();
    if (found > 0)
      target().execute(fmt::format("ALTER TABLE {} DELETE WHERE {}", quote(table.name), listed));
    return found;
  }
  std::string delete_where(const TableShape& table,
                           const std::optional<std::string>& /*condition*/) const override {
    return "TRUNCATE TABLE " + quote(table.name);
  }
  int64_t delete_matching(const TableShape& table, WrittenColumns columns, size_t indexed,
                          const RowBatch& rows) override {
    return delete_rows(table, columns.first(indexed), rows, std::nullopt);
  }

 private:
  clickhouse::Tables tables_;
  std::unique_ptr<VersionedRows> versions_;
  std::string stage_options_ =
      fmt::format(" ENGINE = MergeTree ORDER BY tuple() {}", clickhouse::kDurable);
};

}  // namespace

std::unique_ptr<Connection> connect_clickhouse(const Address& address) {
  auto connection = std::make_unique<clickhouse::Servers>(address);
  connection->dialect().prepare_session(*connection);
  return connection;
}

std::unique_ptr<TargetEngine> clickhouse_target(Connection& target) {
  return std::make_unique<ClickhouseTarget>(clickhouse::Servers::of(target));
}

}  // namespace synchpoint::apply
