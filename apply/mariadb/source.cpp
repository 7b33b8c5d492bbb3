#include "apply/mariadb/source.hpp"

#include "apply/engine/ccd_engine.hpp"

namespace synchpoint::apply {
namespace {

class MariadbSource final : public CcdEngine {
 public:
  explicit MariadbSource(Connection& connection) : CcdEngine(connection) {
    connection.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    connection.execute("SET SESSION max_sort_length = 16384");  // keys are told apart by sorting
  }

  std::string as_text(const std::string& expression, const ColumnType& type) const override {
    const auto without_idle_zeros = [&expression](const char* cast) {
      return fmt::format("TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST({} AS {}(6))))",
                         expression, cast);
    };
    switch (type.kind) {
      case TypeKind::Boolean:
        return fmt::format("CASE ({}) <> 0 WHEN 1 THEN 't' WHEN 0 THEN 'f' END", expression);
      case TypeKind::Binary: return fmt::format(R"(CONCAT('\x', LOWER(HEX({}))))", expression);
      case TypeKind::Float: return fmt::format("CONCAT(({}) + 0e0)", expression);
      case TypeKind::Time: return without_idle_zeros("TIME");
      case TypeKind::DateTime: return without_idle_zeros("DATETIME");
      case TypeKind::Instant:
        return fmt::format("CONCAT({}, '+00')", without_idle_zeros("DATETIME"));
      default: return fmt::format("CONCAT({})", expression);
    }
  }

 private:
  std::string declaration_of(const std::string& query) override {
    source().execute("CREATE TEMPORARY TABLE synchpoint_expression AS " + query + " LIMIT 0");
    const RowBatch columns = source().query("SHOW COLUMNS FROM synchpoint_expression");
    source().execute("DROP TEMPORARY TABLE synchpoint_expression");
    return std::string(columns[0][1].value_or(""));
  }
};

}  // namespace

std::unique_ptr<SourceEngine> mariadb_source(Connection& source) {
  return std::make_unique<MariadbSource>(source);
}

}  // namespace synchpoint::apply
