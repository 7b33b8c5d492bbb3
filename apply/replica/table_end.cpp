#include "apply/replica/table_end.hpp"

#include <map>
#include <numeric>

#include "apply/replica/replica_table.hpp"
#include "common/db/tagged_value.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

Columns first_columns(size_t count) {
  Columns columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

Columns joined(Columns first, const Columns& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

[[noreturn]] void refuse(const Column& column, Field value, const std::string& objection) {
  const auto tagged = TaggedValue::of(value.value_or(""));
  throw DatabaseError(
      Fault::BadValue, "22000",
      fmt::format("column {} ({}) cannot hold {}: {}", spell(column.name), column.type.declaration,
                  tagged ? tagged->describe() : show_value(value), objection));
}

}  // namespace

Columns TableEnd::key() const { return first_columns(layout_.key_width); }

Columns TableEnd::stored(Columns columns) const {
  std::erase_if(columns, [this](size_t index) { return column(index).generation.has_value(); });
  return columns;
}

std::vector<WrittenColumn> TableEnd::written(const Columns& columns) const {
  return map_to(columns, [this](size_t index) { return layout_.columns[index]; });
}

bool TableEnd::can_hold_key(const Image& image) const {
  std::string buffer;
  for (size_t index = 0; index < layout_.key_width; ++index) {
    const ValueRule& rule = layout_.columns[index].rule;
    const Field value = rule.settled(image.values()[index], buffer);
    if (!value || rule.objection(value)) return false;
  }
  return true;
}

void TableEnd::convert(const Image& image, const Columns& columns, RowBatch& batch) const {
  const size_t start = batch.bytes().size();
  std::string buffer;
  for (const size_t index : columns) {
    const auto& [column, rule] = layout_.columns[index];
    const Field value = rule.settled(image.values()[index], buffer);
    if (const auto objection = rule.objection(value)) refuse(column, value, *objection);
    rule.convert(value, batch);
    if (batch.bytes().size() - start > row_limit_)
      refuse(column, value, fmt::format("a row may have {} bytes", row_limit_));
  }
}

void TableEnd::send(std::span<const Image> images, const Columns& columns,
                    const Statement& statement) const {
  RowBatch batch(columns.size());
  for (const Image& image : images) {
    convert(image, columns, batch);
    if (batch.memory() < kBatchBytes && &image != &images.back()) continue;
    statement(batch);
    batch.clear();
    throw_if_stop_overdue();
  }
}

void TableEnd::read(std::span<const Image> keys, Locking locking, Found& found) const {
  Strings columns = layout_.selected;
  if (layout_.filter)
    columns.push_back(fmt::format("CASE WHEN ({}\n) THEN 'Y' END", *layout_.filter));
  send(keys, key(), [&](const RowBatch& batch) {
    for (Select& select : database_->queries.select_by_keys(layout_.table, written(key()), batch,
                                                            locking == Locking::ForUpdate)) {
      select.columns = columns;
      const auto stream = database_->connection->stream(select);
      for (RowBatch rows; stream->next(rows);) {
        for (const Row row : rows) {
          const Image image = image_of_(row);
          if (layout_.filter && !row[layout_.columns.size()])
            found.filtered_out.insert(image.key());
          found.rows.insert_or_assign(image.key(), image);
        }
      }
    }
  });
}

// The other end may have a key that is no value of this one's type.
void TableEnd::read_what_parses(std::span<const Image> keys, Locking locking, Found& found) const {
  try {
    Savepoint savepoint(*database_->connection);
    read(keys, locking, found);
    return savepoint.keep();
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::BadValue) throw;
  }
  if (keys.size() == 1) return;
  read_what_parses(keys.first(keys.size() / 2), locking, found);
  read_what_parses(keys.subspan(keys.size() / 2), locking, found);
}

void TableEnd::find(std::span<const Image> keys, Locking locking, Found& found) const {
  Images possible;
  std::copy_if(keys.begin(), keys.end(), std::back_inserter(possible),
               [this](const Image& image) { return can_hold_key(image); });
  if (!possible.empty()) read_what_parses(possible, locking, found);
}

Image TableEnd::find_however_spelt(const Image& key) const {
  Found found;
  find({&key, 1}, Locking::None, found);
  if (found.rows.size() != 1) return key.absent();
  return key.table().overlaid(found.rows.begin()->second, key, this->key());
}

void TableEnd::require_written(bool is_written) const {
  if (is_written || !layout_.refuses_skips) return;
  throw DatabaseError(Fault::BadValue, "22000",
                      "a trigger has skipped it, or a trigger or cascade has removed the row");
}

void TableEnd::insert(std::span<const Image> rows) const {
  const auto left_out = [this](const Image& row) {
    Columns columns = layout_.added;
    std::erase_if(columns, [&row](size_t index) { return row.values()[index].has_value(); });
    return columns;
  };
  while (!rows.empty()) {
    const Columns defaulted = left_out(rows.front());
    size_t count = 1;
    while (count < rows.size() && left_out(rows[count]) == defaulted) ++count;
    Columns columns = stored(first_columns(layout_.columns.size()));
    std::erase_if(columns, [&defaulted](size_t index) { return contains(defaulted, index); });
    const BulkInsert into{
        quote(layout_.table.name),
        map_to(columns, [this](size_t index) { return quote(column(index).name); }),
        map_to(columns, [this](size_t index) { return layout_.columns[index].rule.binding; })};
    send(rows.first(count), columns,
         [&](const RowBatch& batch) { database_->connection->insert(into, batch); });
    rows = rows.subspan(count);
  }
}

void TableEnd::update(std::span<const Edit> edits) const {
  std::map<Columns, Images> alike;
  for (const Edit& edit : edits)
    alike[stored(edit.table().changed_columns(edit))].push_back(edit.after);
  alike.erase(Columns());
  for (const auto& [changed, rows] : alike) {
    const std::vector<WrittenColumn> values = written(changed);
    send(rows, joined(changed, key()), [&](const RowBatch& batch) {
      const int64_t count =
          database_->writes.update_rows(layout_.table, values, written(key()), batch);
      require_written(count >= static_cast<int64_t>(batch.size()));
    });
  }
}

void TableEnd::move(const Edit& edit) const {
  const Columns changed = stored(edit.table().changed_columns(edit));
  // A cascade may have moved it already.
  for (const Image* place : {&edit.before, &edit.after}) {
    RowBatch row(changed.size() + layout_.key_width);
    convert(edit.after, changed, row);
    convert(*place, key(), row);
    if (database_->writes.update_rows(layout_.table, written(changed), written(key()), row) > 0)
      return;
  }
  require_written(false);
}

void TableEnd::erase(std::span<const Image> keys) const {
  int64_t count = 0;
  send(keys, key(), [&](const RowBatch& batch) {
    count += database_->writes.delete_rows(layout_.table, written(key()), batch, std::nullopt);
  });
  if (!layout_.refuses_skips || count >= static_cast<int64_t>(keys.size())) return;
  // A cascade may have been first.
  Found left;
  find(keys, Locking::None, left);
  require_written(left.rows.empty());
}

std::string TableEnd::as_query(const Image* image) const {
  const bool exists = image != nullptr && image->exists();
  const Columns all = first_columns(layout_.columns.size());
  RowBatch values(all.size());
  if (exists) convert(*image, all, values);
  const std::string columns = join(all, ", ", [&](size_t index) {
    const Field value = exists ? values[0][index] : std::nullopt;
    return database_->queries.value_sql(layout_.columns[index], value) + " AS " +
           quote(column(index).name);
  });
  return fmt::format("SELECT {} FROM (SELECT 1) AS one WHERE 1 = {:d}", columns, exists);
}

std::string TableEnd::has_key_of(const Image& row) const {
  RowBatch values(layout_.key_width);
  convert(row, key(), values);
  return join(key(), " AND ", [&](size_t index) {
    return fmt::format("{} {} {}", quote(column(index).name), column(index).equality,
                       database_->queries.value_sql(layout_.columns[index], values[0][index]));
  });
}

Images TableEnd::find_where(const std::string& condition) const {
  Connection& connection = *database_->connection;
  const Dialect& dialect = connection.dialect();
  const std::string from = rows_where(database_->queries.own_rows(layout_.table), condition);
  const auto stream = connection.stream(
      {.columns = layout_.selected, .from = fmt::format("{} {}", from, dialect.row_lock_clause())});
  Images rows;
  for (RowBatch batch; stream->next(batch);) {
    for (const Row row : batch) rows.push_back(image_of_(row));
  }
  return rows;
}

}  // namespace synchpoint::apply
