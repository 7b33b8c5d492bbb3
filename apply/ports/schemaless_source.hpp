#pragma once

#include "apply/ports/source_engine.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {

// What MariaDB and SQLite have in common as sources: one database's tables, of built-in types, and
// no lateral rows.
class SchemalessSource : public SourceEngine {
 public:
  explicit SchemalessSource(Connection& source) : source_(source) {}

  std::vector<TableName> readable_tables() override { return as_tables(relations()); }
  std::vector<TableName> views() override { return as_tables(view_names()); }
  std::optional<TableName> resolve_table(const std::string& spelt, bool only) override;
  std::optional<TableShape> describe(const TableName& table) override {
    return source_.describe_source(table);
  }
  bool numbers_columns() const override { return false; }
  std::string own_rows(const TableShape& table) const override { return quote(table.name); }
  std::vector<TypeDefinition> type_definitions(const TableName& /*table*/,
                                               const std::vector<int>& /*column_ids*/) override {
    return {};
  }
  ExpressionFacts examine_expression(const std::string& rows, const std::string& expression,
                                     const std::optional<Strings>& groups) override;

  bool has_lateral_rows() const override { return false; }
  std::string typed(const std::string& expression, const ColumnType& /*type*/) const override {
    return "(" + expression + "\n)";
  }
  std::string either(const Strings& values, const ColumnType& /*type*/) const override {
    return "COALESCE(" + join(values, ", ") + ")";
  }

  void prepare_to_read_changes() override {}
  // Their changes are captured whenever they began.
  bool has_old_writers(const Registration& /*registration*/) override { return false; }
  std::vector<TableName> lockable(const std::vector<TableName>& tables) override { return tables; }
  std::string share_snapshot() override { return ""; }
  void join_snapshot(const std::string& /*name*/,
                     const std::vector<TableName>& /*tables*/) override {}

 protected:
  Connection& source() const { return source_; }
  // The names of its tables and views.
  virtual Strings relations() = 0;
  virtual Strings view_names() = 0;
  // The type that a table made from the query's one column would give that.
  virtual ColumnType type_of(const std::string& query) = 0;
  // From rows that have a child's name, its parent's, and whether it acts on a delete.
  static std::vector<ForeignKey> read_foreign_keys(const RowBatch& rows);

 private:
  // Without ours.
  static std::vector<TableName> as_tables(Strings names);

  Connection& source_;
};

}  // namespace synchpoint::apply
