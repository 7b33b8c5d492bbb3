#include "apply/sqlite/source.hpp"

#include "apply/engine/ccd_engine.hpp"
#include "apply/sqlite/table_rebuild.hpp"

namespace synchpoint::apply {
namespace {

class SqliteSource final : public CcdEngine {
 public:
  using CcdEngine::CcdEngine;

  std::string as_text(const std::string& expression, const ColumnType& type) const override {
    switch (type.kind) {
      case TypeKind::Boolean:
        return fmt::format("CASE ({}) <> 0 WHEN 1 THEN 't' WHEN 0 THEN 'f' END", expression);
      case TypeKind::Binary:
        return fmt::format(R"(CASE WHEN ({0}) IS NOT NULL THEN '\x' || lower(hex({0})) END)",
                           expression);
      case TypeKind::Instant: return fmt::format("replace({}, '+00:00', '+00')", expression);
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

 private:
  std::string declaration_of(const std::string& query) override {
    source().execute("CREATE TEMPORARY TABLE synchpoint_expression AS " + with_strict_names(query));
    const auto declaration =
        source().query_value("SELECT type FROM pragma_table_info('synchpoint_expression')");
    source().execute("DROP TABLE temp.synchpoint_expression");
    return declaration.value_or("");
  }
};

}  // namespace

std::unique_ptr<SourceEngine> sqlite_source(Connection& source) {
  return std::make_unique<SqliteSource>(source);
}

}  // namespace synchpoint::apply
