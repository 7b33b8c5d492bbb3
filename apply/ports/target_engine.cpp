#include "apply/ports/target_engine.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

std::string assignments(WrittenColumns columns) {
  return join(columns, ", ",
              [](const WrittenColumn& written) { return quote(written.column.name) + " = ?"; });
}

std::string literal_of(const TaggedValue& tagged) {
  if (tagged.storage == TaggedValue::Class::Real && std::isinf(tagged.real()))
    return tagged.real() < 0 ? "-9e999" : "9e999";
  if (tagged.is_number()) return std::string(tagged.payload);
  const std::string blob = fmt::format("X'{}'", tagged.payload);
  return tagged.storage == TaggedValue::Class::Blob ? blob : "CAST(" + blob + " AS TEXT)";
}

}  // namespace

Strings with_chosen_types(const std::vector<NewColumn>& columns, Strings nearest) {
  for (size_t index = 0; index < columns.size(); ++index)
    nearest[index] = columns[index].chosen_type.value_or(nearest[index]);
  return nearest;
}

std::string full_declaration(const ColumnType& type) {
  return type.collation.empty() ? type.declaration
                                : type.declaration + " COLLATE " + type.collation;
}

std::string same_key(const TableShape& table, const Strings& key, std::string_view other) {
  return join(table.columns_named(key), " AND ", [other](const Column& column) {
    return fmt::format("t.{0} {1} {2}.{0}", quote(column.name), column.equality, other);
  });
}

std::string has_listed_key(const TableShape& table, const Strings& key, const std::string& list) {
  return is_among(table.columns_named(key),
                  fmt::format("SELECT {} FROM {}", quote_list(key), list));
}

std::string on_conflict_update(WrittenColumns columns, size_t key_width) {
  const auto name_of = [](const WrittenColumn& written) { return quote(written.column.name); };
  return fmt::format(
      " ON CONFLICT ({}) DO UPDATE SET {}", join(columns.first(key_width), ", ", name_of),
      join(columns.subspan(key_width), ", ",
           [&](auto& written) { return fmt::format("{0} = excluded.{0}", name_of(written)); }));
}

std::string rows_where(const std::string& rows, const std::optional<std::string>& condition) {
  return condition ? fmt::format("{} WHERE ({}\n)", rows, *condition) : rows;
}

std::string TargetWrites::comparisons(WrittenColumns columns, std::string_view equals) {
  return join(columns, " AND ", [equals](const WrittenColumn& written) {
    return fmt::format("{} {} {}", quote(written.column.name), equals, written.rule.comparand);
  });
}

std::vector<Binding> TargetWrites::bindings_of(WrittenColumns first, WrittenColumns second) {
  std::vector<Binding> bindings;
  for (const WrittenColumns columns : {first, second}) {
    for (const WrittenColumn& written : columns) bindings.push_back(written.rule.binding);
  }
  return bindings;
}

int64_t TargetWrites::execute_in_groups(const std::function<std::string(size_t)>& statement_for,
                                        const std::vector<Binding>& bindings, const RowBatch& rows,
                                        size_t first_column) {
  constexpr size_t kMostParameters = 8192;
  int64_t matched = 0;
  size_t next = 0;
  for (const size_t group : {512, 64, 8, 1}) {  // few sizes, so that few statements need preparing
    if (group > 1 && group * bindings.size() > kMostParameters) continue;
    RowBatch groups(group * bindings.size());
    for (const size_t end = next + (rows.size() - next) / group * group; next < end; ++next) {
      const Row row = rows[next].from(first_column);
      for (size_t column = 0; column < bindings.size(); ++column) groups.add(row[column]);
    }
    if (groups.empty()) continue;
    std::vector<Binding> all;
    while (all.size() < groups.width()) all.insert(all.end(), bindings.begin(), bindings.end());
    matched += target().execute_each(statement_for(group), all, groups);
  }
  return matched;
}

int64_t TargetWrites::execute_for_keys(const std::string& statement, WrittenColumns key,
                                       const RowBatch& rows, size_t first_column) {
  // A list is much less work to plan. With other types it need not compare as `=` does.
  const bool is_list = key.size() == 1 && key.front().rule.binding == Binding::Integer;
  const auto statement_for = [&](size_t count) {
    if (is_list)
      return fmt::format("{} {} IN ({})", statement, quote(key.front().column.name),
                         join(Strings(count, std::string(key.front().rule.comparand)), ", "));
    return fmt::format("{} ({})", statement, join(Strings(count, comparisons(key, "=")), " OR "));
  };
  return execute_in_groups(statement_for, bindings_of(key), rows, first_column);
}

std::unique_ptr<RowStream> TargetQueries::read_rows(const TableShape& table, WrittenColumns columns,
                                                    size_t /*key_width*/,
                                                    const std::optional<std::string>& condition) {
  return target().stream({map_to(columns, [this](auto& written) { return as_text(written); }),
                          rows_where(own_rows(table), condition)});
}

std::string TargetQueries::exactly(const WrittenColumn& written) const {
  return fmt::format("CAST({} AS text) COLLATE \"C\"", quote(written.column.name));
}

std::string TargetQueries::key_as_text(const Column& column) const { return quote(column.name); }

void TargetQueries::check_predicate(const TableShape& table, const std::string& predicate) {
  target().query("SELECT 1 FROM " + rows_where(own_rows(table), predicate) + " AND 1 = 0");
}

void TargetDdl::provide_index(const TableName& table, const Strings& columns) {
  target().execute(fmt::format("CREATE INDEX IF NOT EXISTS {} ON {} ({})",
                               quote(table.table + "_index"), quote(table), quote_list(columns)));
}

std::string moves_key(const TableShape& table, const Strings& key, const Strings& old_key) {
  Strings differences;
  for (size_t part = 0; part < key.size(); ++part) {
    const std::string& equality = table.column(key[part])->equality;
    differences.push_back(
        fmt::format("NOT ({} {} {})", quote(old_key.at(part)), equality, quote(key[part])));
  }
  return "(" + join(differences, " OR ") + ")";
}

void TargetDdl::index_history(const TableShape& table, const Strings& key, const Strings& old_key) {
  const auto create = [&](const Strings& columns, const std::string& condition) {
    target().execute(fmt::format("CREATE INDEX ibmsnap_key_{} ON {} ({}){}", random_token(),
                                 quote(table.name), quote_list(columns), condition));
  };
  create(key, "");
  if (!old_key.empty()) create(old_key, " WHERE " + moves_key(table, key, old_key));
}

void TargetDdl::create_keyless(const TableName& table, const std::string& definitions) {
  target().execute(fmt::format("CREATE TABLE {} ({}{}{}){}", quote(table), definitions,
                               spare_key().empty() ? "" : ", ", spare_key(), table_options()));
}

void TargetDdl::create_keyless_as(const std::string& quoted_name, const std::string& query,
                                  bool is_temporary) {
  target().execute(fmt::format("CREATE {}TABLE {}{}{} AS {}", is_temporary ? "TEMPORARY " : "",
                               quoted_name,
                               spare_key().empty() ? "" : fmt::format(" ({})", spare_key()),
                               is_temporary ? "" : table_options(), query));
}

void TargetDdl::warn_of_lost_default(const TableShape& table, const Column& column) {
  log::warning("{}: column {} has lost its default, which its new type cannot hold",
               to_string(table.name), spell(column.name));
}

void TargetDdl::add_filled_column(const TableName& table, const std::string& name,
                                  const std::string& declaration, const std::string& constant) {
  target().execute(fmt::format("ALTER TABLE {} ADD COLUMN {} {} DEFAULT {}", quote(table),
                               quote(name), declaration, constant));
}

void TargetDdl::drop_default(const TableName& table, const std::string& column) {
  target().execute(
      fmt::format("ALTER TABLE {} ALTER COLUMN {} DROP DEFAULT", quote(table), quote(column)));
}

void TargetDdl::drop_table(const TableName& table) {
  target().execute("DROP TABLE " + quote(table));
}

void TargetDdl::add_column(const TableName& table, const std::string& name,
                           const std::string& declaration) {
  target().execute(
      fmt::format("ALTER TABLE {} ADD COLUMN {} {}", quote(table), quote(name), declaration));
}

void TargetDdl::rename_column(const TableName& table, const std::string& from,
                              const std::string& to) {
  target().execute(
      fmt::format("ALTER TABLE {} RENAME COLUMN {} TO {}", quote(table), quote(from), quote(to)));
}

void TargetDdl::drop_column(const TableName& table, const std::string& name) {
  target().execute(fmt::format("ALTER TABLE {} DROP COLUMN {}", quote(table), quote(name)));
}

void TargetDdl::rename_table(const TableName& from, const TableName& to) {
  target().execute(fmt::format("ALTER TABLE {} RENAME TO {}", quote(from), quote(to)));
}

void TargetDdl::create_like(const TableName& table, const TableName& model) {
  target().execute(fmt::format("CREATE TABLE {} LIKE {}", quote(table), quote(model)));
}

void TargetDdl::rename_together(const std::vector<TableRename>& renames) {
  target().execute("RENAME TABLE " + join(renames, ", ", [](const TableRename& rename) {
                     return quote(rename.from) + " TO " + quote(rename.to);
                   }));
}

std::optional<std::string> TargetSession::missing_rights(const TableShape& table,
                                                         bool only_inserts) {
  const auto written = std::find_if(table.columns.begin(), table.columns.end(),
                                    [](const Column& column) { return !column.generation; });
  const std::string column = quote(written->name);
  Strings statements{fmt::format("INSERT INTO {} ({}) SELECT NULL FROM (SELECT 1) AS one",
                                 quote(table.name), column)};
  if (!only_inserts) {
    statements.push_back("DELETE FROM " + quote(table.name));
    statements.push_back(fmt::format("UPDATE {0} SET {1} = {1}", quote(table.name), column));
  }
  try {
    for (const std::string& statement : statements) {
      // EXPLAIN would need SELECT too.
      target().query((only_inserts ? "" : "EXPLAIN ") + statement + " WHERE 1 = 0");
    }
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    // Rights are checked first; what else these made-up statements meet is of no interest.
    if (error.fault() != Fault::Denied) return std::nullopt;
    return fmt::format("{}. GRANT {} on it to Apply's user.", error.what(),
                       only_inserts ? "INSERT" : "SELECT, INSERT, UPDATE and DELETE");
  }
  return std::nullopt;
}

std::string TargetQueries::value_sql(const WrittenColumn& written, Field value) const {
  if (!value) return "NULL";
  const auto& [column, rule] = written;
  const TypeKind kind = column.type.kind;
  std::string literal;
  if (const auto tagged =
          rule.binding == Binding::Tagged ? TaggedValue::of(*value) : std::nullopt) {
    literal = literal_of(*tagged);
  } else if (rule.binding == Binding::Bytes) {
    append_hex(*value, literal.append("X'"));
    literal += '\'';
  } else {
    const TypeKind meant = rule.foreign ? rule.foreign->source : kind;
    const auto is_numeric = [](TypeKind each) {
      return each == TypeKind::Integer || each == TypeKind::Decimal || each == TypeKind::Float;
    };
    const bool is_number =
        rule.binding == Binding::Integer || (is_numeric(kind) && is_numeric(meant));
    literal = is_number && is_plain_number(*value) ? *value : target().dialect().literal(*value);
  }
  return replace_all(rule.comparand, "?", literal);
}

std::vector<Select> TargetQueries::select_by_keys(const TableShape& table, WrittenColumns key,
                                                  const RowBatch& keys, bool locks) const {
  constexpr size_t kKeysAtOnce = 200;  // SQLite's expressions may not be much deeper
  std::vector<Select> selects;
  Strings matches;
  for (size_t next = 0; next < keys.size();) {
    size_t column = 0;
    const Row row = keys[next++];
    matches.push_back(join(key, " AND ", [&](const WrittenColumn& written) {
      return quote(written.column.name) + " = " + value_sql(written, row[column++]);
    }));
    if (matches.size() < kKeysAtOnce && next < keys.size()) continue;
    selects.push_back({.from = fmt::format("{} WHERE {}{}", own_rows(table),
                                           join(std::exchange(matches, {}), " OR "),
                                           locks ? target().dialect().row_lock_clause() : "")});
  }
  return selects;
}

std::string TargetQueries::own_rows(const TableShape& table) const { return quote(table.name); }

int64_t TargetWrites::update_rows(const TableShape& table, WrittenColumns values,
                                  WrittenColumns key, const RowBatch& rows) {
  return target().execute_each(fmt::format("UPDATE {} SET {} WHERE {}", own_rows(table),
                                           assignments(values), comparisons(key, "=")),
                               bindings_of(values, key), rows);
}

BulkInsert TargetWrites::bulk_insert(const TableShape& table, WrittenColumns columns) const {
  return {own_rows(table),
          map_to(columns, [](auto& written) { return quote(written.column.name); }),
          bindings_of(columns)};
}

void TargetWrites::upsert_rows(const TableShape& table, WrittenColumns columns, size_t key_width,
                               const RowBatch& rows) {
  BulkInsert upsert = bulk_insert(table, columns);
  upsert.on_conflict = on_conflict_update(columns, key_width);
  target().insert(upsert, rows);
}

int64_t TargetWrites::delete_rows(const TableShape& table, WrittenColumns key, const RowBatch& rows,
                                  const std::optional<std::string>& condition) {
  return execute_for_keys(
      "DELETE FROM " + rows_where(own_rows(table), condition) + (condition ? " AND" : " WHERE"),
      key, rows);
}

int64_t TargetWrites::update_where(const TableShape& table, WrittenColumns columns,
                                   const RowBatch& values, const std::string& condition) {
  return target().execute_each(
      fmt::format("UPDATE {} SET {} WHERE {}", own_rows(table), assignments(columns), condition),
      bindings_of(columns), values);
}

int64_t TargetWrites::copy_rows(const TableShape& table, WrittenColumns key, const RowBatch& rows,
                                const std::string& into, const Strings& columns) {
  return target().execute_each(
      fmt::format("INSERT INTO {} SELECT {} FROM {} WHERE {}", into, quote_list(columns),
                  own_rows(table), comparisons(key, "=")),
      bindings_of(key), rows);
}

int64_t TargetWrites::update_from(const TableShape& table, const std::string& from,
                                  const Strings& key, const Strings& columns) {
  return target().execute(fmt::format(
      "UPDATE {} AS t SET {} FROM {} AS kept WHERE {}", own_rows(table),
      join(columns, ", ", [](auto& name) { return fmt::format("{0} = kept.{0}", quote(name)); }),
      from, same_key(table, key, "kept")));
}

std::string TargetWrites::delete_listed(const TableShape& table, const std::string& list,
                                        const Strings& key) const {
  return fmt::format("DELETE FROM {} WHERE {}", own_rows(table), has_listed_key(table, key, list));
}

int64_t TargetWrites::execute_together(const Strings& statements) {
  int64_t matched = 0;
  for (const std::string& statement : statements) matched += target().execute(statement);
  return matched;
}

void TargetDdl::drop_temporary_table(const std::string& name) {
  target().execute("DROP TABLE " + name);
}

}  // namespace synchpoint::apply
