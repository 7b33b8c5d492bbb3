#include "apply/engines/postgresql/row_statements.hpp"

#include "common/engines/postgresql/dialect.hpp"

namespace synchpoint::apply {
namespace {

std::string given_rows(size_t width) {
  Strings names;
  for (size_t column = 0; column < width; ++column) names.push_back(fmt::format("c{}", column));
  return fmt::format("unnest({}) AS v ({})", join(Strings(width, "CAST(? AS text[])"), ", "),
                     join(names, ", "));
}

// Fills `pattern` for each column: {0} is its name, {1} the given value, {2} its declaration and
// {3} its equality.
// The cast is to the bare type, since one to a limited type would cut a value short in silence.
std::string for_each(WrittenColumns columns, size_t first, std::string_view pattern,
                     std::string_view separator) {
  return join(columns, separator, [&](const WrittenColumn& written) {
    const Column& column = written.column;
    return fmt::format(fmt::runtime(pattern), quote(column.name),
                       fmt::format("CAST(v.c{} AS {})", first++, column.type.base),
                       column.type.declaration, column.equality);
  });
}

std::string is_given(WrittenColumns key, const std::string& rows) {
  return is_among(map_to(key, &WrittenColumn::column),
                  fmt::format("SELECT {} FROM {}", for_each(key, 0, "{1}", ", "), rows));
}

}  // namespace

Params column_arrays(const RowBatch& rows) {
  Params arrays;
  for (size_t column = 0; column < rows.width(); ++column) {
    postgresql::ArrayLiteral array;
    for (const Row row : rows) array.add(row[column]);
    arrays.emplace_back(std::move(array).finish());
  }
  return arrays;
}

std::string update_by_arrays(const TableShape& table, WrittenColumns values, WrittenColumns key) {
  return fmt::format("UPDATE {} AS t SET {} FROM {} WHERE {}", postgresql::own_rows(table),
                     for_each(values, 0, "{0} = {1}", ", "), given_rows(values.size() + key.size()),
                     for_each(key, values.size(), "t.{0} {3} {1}", " AND "));
}

std::string upsert_by_arrays(const TableShape& table, WrittenColumns columns, size_t key_width) {
  return fmt::format("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT {} FROM {}{}",
                     quote(table.name), for_each(columns, 0, "{0}", ", "),
                     for_each(columns, 0, "{1}", ", "), given_rows(columns.size()),
                     on_conflict_update(columns, key_width));
}

std::string rows_by_arrays(const TableShape& table, WrittenColumns key) {
  return postgresql::own_rows(table) + " WHERE " + is_given(key, given_rows(key.size()));
}

std::string delete_by_arrays(const TableShape& table, WrittenColumns key) {
  return fmt::format("DELETE FROM {} AS t USING {} WHERE {}", postgresql::own_rows(table),
                     given_rows(key.size()), for_each(key, 0, "t.{0} {3} {1}", " AND "));
}

// Rows are compared as text: some types have no equality, and others call different values equal.
std::string delete_matching_by_arrays(const TableShape& table, WrittenColumns columns,
                                      size_t indexed) {
  const WrittenColumns key = columns.first(indexed);
  const std::string by_key = key.empty() ? "" : "WHERE " + is_given(key, "v");
  return fmt::format(
      "WITH v AS (SELECT * FROM {1}), "
      "gone AS (SELECT CAST(ROW({2}) AS text) COLLATE \"C\" AS image, count(*) AS copies FROM v "
      "GROUP BY 1), found AS MATERIALIZED (SELECT part, place FROM ("
      "SELECT t.tableoid AS part, t.ctid AS place, gone.copies, "
      "row_number() OVER (PARTITION BY gone.image) AS copy "
      "FROM {0} AS t JOIN gone ON gone.image = CAST(ROW({3}) AS text) COLLATE \"C\" {4}"
      ") AS numbered WHERE copy <= copies) "
      "DELETE FROM {0} AS t USING found WHERE t.ctid = found.place AND t.tableoid = found.part",
      postgresql::own_rows(table), given_rows(columns.size()),
      for_each(columns, 0, "CAST({1} AS {2})", ", "), for_each(columns, 0, "t.{0}", ", "), by_key);
}

}  // namespace synchpoint::apply
