#include "common/engines/sqlite/new_columns.hpp"

#include "common/base/sql_words.hpp"
#include "common/db/tagged_value.hpp"
#include "common/engines/sqlite/catalog.hpp"
#include "common/engines/sqlite/conflicts.hpp"
#include "common/source/register_store.hpp"
#include "common/source/restart.hpp"

namespace synchpoint::capture {
namespace {

// The column's affinity may convert its default, so that is stored once.
std::optional<std::string> stored_default_of(Connection& source, const std::string& constant,
                                             const ColumnType& type) {
  source.execute(fmt::format("CREATE TEMPORARY TABLE synchpoint_default (value {})",
                             sqlite::affinity_of(sqlite::declaration_of(type))));
  source.execute(fmt::format("INSERT INTO temp.synchpoint_default VALUES ({})", constant));
  auto value = source.query_value(
      fmt::format("SELECT {} FROM temp.synchpoint_default", tagging_sql("value", type.kind)));
  source.execute("DROP TABLE temp.synchpoint_default");
  return value;
}

// Empty for a generated column, and for a default that is computed.
std::optional<std::string> constant_default(Connection& source, const TableName& table,
                                            const std::string& column) {
  const auto declared = source.query_value(
      "SELECT coalesce(dflt_value, 'NULL') FROM pragma_table_xinfo(?) WHERE name = ? AND hidden = "
      "0",
      {table.table, column});
  if (!declared) return std::nullopt;
  const std::string constant = default_expression(*declared);
  const auto is_computed = [](const Token& token) {
    return token.is("(") || token.text.starts_with("current_");
  };
  return any_of(tokenize(constant), is_computed) ? std::nullopt : std::optional(constant);
}

}  // namespace

bool find_initial_values(Connection& source, const Registration& registration, TableShape& table) {
  const UniqueKey* key = table.identifying_key();
  // Otherwise a write to the new column may have left no change, or none that leads to its row.
  if (key == nullptr || key->columns != registration.key() ||
      registration.options.skip_unchanged_rows || !registration.recapture)
    return false;
  for (Column& column : table.columns) {
    if (registration.live_column(column.id) != nullptr) continue;
    const auto constant = constant_default(source, table.name, column.name);
    if (!constant) return false;
    column.initial_value = stored_default_of(source, *constant, column.type);
    if (column.initial_value && !is_utf8(*column.initial_value)) {  // it has a tag
      column.initial_value.reset();
      return false;
    }
  }
  return true;
}

void complete_recent_changes(Connection& source, const Registration& before,
                             Registration& registration, const TableName& table) {
  Strings key;
  Strings same_key;
  for (const RegisteredColumn& column : registration.columns) {
    if (column.key_position == 0 || column.retired()) continue;
    key.push_back(quote(column.cd_column.value()));
    same_key.push_back(fmt::format("live.{} = change.{}", quote(column.name), key.back()));
  }
  const Position published = read_restart(source).max_commitseq;
  const std::string cd = quote(registration.cd);
  const std::string recent =
      fmt::format("ibmsnap_commitseq > {} AND ibmsnap_operation <> 'D'", published.value);
  for (RegisteredColumn& column : registration.columns) {
    if (column.retired() || !column.cd_column || before.live_column(column.id) != nullptr) continue;
    const auto constant = constant_default(source, table, column.name);
    if (!constant || key.empty()) continue;
    source.execute(fmt::format("UPDATE {} SET {} = {} WHERE {}", cd, quote(*column.cd_column),
                               *constant, recent));
    source.execute(
        fmt::format("UPDATE {0} AS change SET {1} = live.{2} FROM {3} AS live WHERE {4} AND "
                    "(ibmsnap_commitseq, ibmsnap_intentseq) IN ("
                    "SELECT ibmsnap_commitseq, ibmsnap_intentseq FROM (SELECT ibmsnap_commitseq, "
                    "ibmsnap_intentseq, row_number() OVER ("
                    "PARTITION BY {5} ORDER BY ibmsnap_commitseq DESC, ibmsnap_intentseq DESC) AS "
                    "ibmsnap_age FROM {0} WHERE {6}) WHERE ibmsnap_age = 1)",
                    cd, quote(*column.cd_column), quote(column.name), quote(table),
                    join(same_key, " AND "), join(key, ", "), recent));
    if (column.initial_value) column.initial_commitseq = published;
  }
  save_columns(source, registration);
}

}  // namespace synchpoint::capture
