#pragma once

#include "apply/engine/source_engine.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {

// An engine whose log Capture does not read, so that only its CCDs can be sources. They have their
// own positions, and so need none of the means by which a snapshot meets Capture's stream.
class CcdEngine : public SourceEngine {
 public:
  explicit CcdEngine(Connection& source) : source_(source) {}

  Strings search_path() override { return {}; }
  std::string how_to_grant_rights() override {
    return "Apply's user needs SELECT on the CCDs, ibmsnap_register and ibmsnap_regcols, and "
           "SELECT, INSERT, UPDATE and DELETE on ibmsnap_pruncntl and ibmsnap_prune_set.";
  }
  std::vector<TableName> readable_tables() override;
  std::vector<TableName> views() override { return {}; }
  std::optional<std::string> view_definition(const TableName& /*view*/) override { return {}; }
  std::optional<TableName> resolve_table(const std::string& /*spelt*/, bool /*only*/) override {
    return {};
  }
  // With the nearest types that a source of Capture's could have.
  std::optional<TableShape> describe(const TableName& table) override;
  std::vector<ForeignKey> foreign_keys() override { return {}; }
  int64_t estimate_rows(const Select& /*select*/) override { return 0; }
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
  std::string differ(const std::string& one, const std::string& other) const override {
    return one + " <> " + other;
  }

  void prepare_to_read_changes() override {}
  bool has_old_writers(const Registration& /*registration*/) override { return false; }
  std::vector<TableName> lockable(const std::vector<TableName>& /*tables*/) override { return {}; }
  std::string take_snapshot(const std::vector<TableName>& /*tables*/) override { return ""; }
  std::string share_snapshot() override { return ""; }
  void join_snapshot(const std::string& /*name*/,
                     const std::vector<TableName>& /*tables*/) override {}
  Strings divide(const TableName& /*table*/) override { return {}; }
  std::string storage_signature(const TableName& /*table*/) override { return ""; }
  bool follows(const std::string& /*snapshot*/, const std::string& /*earlier*/) override {
    return false;
  }
  bool is_captured_to_the_end(const std::vector<TableName>& /*tables*/) override { return false; }
  std::string unseen_by(const std::string& /*snapshot*/) const override { return "1 = 1"; }

 protected:
  Connection& source() const { return source_; }
  // The declaration that a table made from the query's one column would give that.
  virtual std::string declaration_of(const std::string& query) = 0;

 private:
  Connection& source_;
};

}  // namespace synchpoint::apply
