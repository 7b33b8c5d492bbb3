#include "common/db/values_loader.hpp"

#include "common/base/error.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint {
namespace {

constexpr size_t kRowsPerInsert = 256;
constexpr size_t kParametersPerInsert = 8192;

// A power of four, so that few statements need preparing.
size_t rows_to_take(const RowBatch& rows, size_t first) {
  size_t count = kRowsPerInsert;
  while (count > 1 && (first + count > rows.size() || count * rows.width() > kParametersPerInsert ||
                       rows.bytes_between(first, first + count) > kBatchBytes)) {
    count /= 4;
  }
  return count;
}

}  // namespace

void ValuesLoader::add(const RowBatch& rows) {
  for (size_t first = 0; first < rows.size();) {
    const size_t count = rows_to_take(rows, first);
    const int64_t stored = execute_(statement_for(count), into_.bindings, rows, first, count);
    if (std::cmp_less(stored, count) && !into_.may_skip_rows)
      throw Failure("{} took {} of {} rows: a trigger or a conflict clause there drops rows",
                    into_.table, stored, count);
    first += count;
  }
}

const std::string& ValuesLoader::statement_for(size_t count) {
  std::string& sql = statements_[count];
  if (sql.empty()) {
    const std::string row = "(" + join(Strings(into_.columns.size(), "?"), ",") + ")";
    sql = fmt::format("INSERT INTO {} ({}){} VALUES {}{}", into_.table, join(into_.columns, ", "),
                      dialect_.insert_clause(), join(Strings(count, row), ","), into_.on_conflict);
  }
  return sql;
}

}  // namespace synchpoint
