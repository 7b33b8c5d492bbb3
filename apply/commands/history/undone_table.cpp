#include "apply/commands/history/undone_table.hpp"

#include "apply/engines/registry.hpp"

namespace synchpoint::apply {
namespace {

bool acts(const std::string& action) { return action == "CASCADE" || action.starts_with("SET"); }

}  // namespace

UndoneTable::UndoneTable(Source& source, const ScriptStyle& style, const Reversal& reversal)
    : source_(source), style_(style), history_(*reversal.history), name_(history_.member().source) {
  const auto shape = source.engine->describe(name_);
  if (!shape) refuse("the source no longer has it");
  shape_ = *shape;
  own_rows_ = source.engine->own_rows(shape_);
  columns_.resize(reversal.columns.size());
  const TableSchema schema = schema_reader(*source.connection)->read(name_).value_or(TableSchema());
  for (const Column& column : shape_.columns) {
    // The shape does not call a column generated if the log has its values.
    const ColumnSchema* rules = find_by(schema.columns, &ColumnSchema::name, column.name);
    if (rules != nullptr && rules->stamps_updates) stamps_.push_back(column.name);
    if (rules == nullptr || !rules->generated) bind(column, reversal.columns);
  }
  for (size_t index = 0; index < columns_.size(); ++index) {
    if (columns_[index] && reversal.columns[index].is_key) key_.push_back(index);
  }
  has_key_ = !key_.empty() && !history_.is_keyless(reversal.columns) &&
             std::ssize(key_) == std::ranges::count_if(reversal.columns, &FedColumn::is_key);
  if (!has_key_) key_ = all();
}

ColumnList UndoneTable::list(const Strings& names) const {
  ColumnList indexes;
  for (const std::string& name : names) {
    for (const size_t index : all()) {
      if (same_letters(column(index).name, name)) indexes.push_back(index);
    }
  }
  return indexes.size() == names.size() ? indexes : ColumnList();
}

std::vector<ColumnList> UndoneTable::keys() const {
  std::vector<ColumnList> lists{key_};
  for (const UniqueKey& unique : shape_.unique_keys) {
    if (!unique.deferrable && !list(unique.columns).empty()) lists.push_back(list(unique.columns));
  }
  return lists;
}

void UndoneTable::add_dependent(const TableName& child, const Reference& key) {
  dependents_.emplace_back(child, key);
}

RowEdit UndoneTable::narrowed(RowEdit edit) const {
  for (auto* row : {&edit.now, &edit.restored}) {
    for (size_t index = 0; *row && index < columns_.size(); ++index) {
      if (!columns_[index]) (**row)[index].reset();
    }
  }
  return edit;
}

// The first to touch some values of which the script leaves more or fewer rows than it found.
std::optional<size_t> UndoneTable::telling_edit(const std::vector<RowEdit>& edits,
                                                size_t table) const {
  if (has_key_) return std::nullopt;
  std::map<std::optional<Values>, int64_t> gains;
  for (const RowEdit& edit : edits) {
    if (edit.table != table) continue;
    --gains[edit.now];
    ++gains[edit.restored];
  }
  for (size_t index = 0; index < edits.size(); ++index) {
    const RowEdit& edit = edits[index];
    if (edit.table != table) continue;
    if (edit.is_first && gains[edit.now ? edit.now : edit.restored] != 0) return index;
    gains[edit.now] = gains[edit.restored] = 0;
  }
  return std::nullopt;
}

bool UndoneTable::takes_null(const ColumnList& columns) const {
  return std::ranges::all_of(columns, [this](size_t index) { return column(index).nullable; });
}

std::string UndoneTable::step_for(const RowEdit& edit, bool once) const {
  const Values& row = edit.now ? *edit.now : edit.restored.value();
  const std::string complaint = fmt::format(
      "{}: the row ({}) = ({}) has been changed since{}", to_string(name_),
      join(key_, ", ", [this](size_t index) { return spell(column(index).name); }),
      join(key_, ", ",
           [&row](size_t index) { return std::string(clip(shown_value(row[index]), 100)); }),
      lacks_dependents(edit).empty() ? "" : ", or others have come to refer to it");
  return style_.step(statement_for(edit, once), complaint);
}

void UndoneTable::refuse(const std::string& reason) const {
  throw UsageError("{} cannot undo a change to {}: {}.", history_.name(), to_string(name_), reason);
}

void UndoneTable::bind(const Column& column, const HistoryColumns& then) {
  const auto is_fed_by_it = [&column](const HistoryColumn& each) {
    return !each.mapped.dropped && each.mapped.is_plain() && each.mapped.source_name == column.name;
  };
  const HistoryColumn* today = find_by(history_.columns(), is_fed_by_it, true);
  if (today == nullptr)
    refuse(fmt::format("it does not have the values of {}. If that column is new, run Apply first",
                       spell(column.name)));
  if (const HistoryColumn* same = find_by(then, &FedColumn::column, today->column)) {
    columns_[same - then.data()] = column;
  } else if (any_of(then, [today](auto& each) {
               return each.mapped.column_id == today->mapped.column_id;
             })) {
    refuse(spell(column.name) + " has got another type since");
  } else if (!column.has_default) {
    later_columns_.push_back(column.name);
  }
}

ColumnList UndoneTable::all() const {
  ColumnList indexes;
  for (size_t index = 0; index < columns_.size(); ++index) {
    if (columns_[index]) indexes.push_back(index);
  }
  return indexes;
}

std::string UndoneTable::literal(const Values& row, size_t index) const {
  const auto& value = row[index];
  if (!value) return "NULL";
  if (history_.target().connection->dialect().engine() != source_.connection->dialect().engine() &&
      style_.is_ambiguous(column(index), *value)) {
    refuse(fmt::format(
        "it does not show whether {} in {} was text, a number or bytes. A history in the source's "
        "engine does",
        clip(shown_value(value), 100), spell(column(index).name)));
  }
  return style_.literal(column(index), *value);
}

std::string UndoneTable::equals(const std::string& name, const Values& row, size_t index) const {
  return row[index]
             ? fmt::format("{} {} {}", quote(name), column(index).equality, literal(row, index))
             : quote(name) + " IS NULL";
}

std::string UndoneTable::has_key(const Values& row) const {
  return join(key_, " AND ", [&](size_t index) { return equals(column(index).name, row, index); });
}

std::string UndoneTable::is_exactly(const Values& row, size_t index) const {
  return row[index] ? style_.has_exactly(column(index), *row[index])
                    : quote(column(index).name) + " IS NULL";
}

// That the table has as many such rows as it has at this moment.
std::string UndoneTable::has_as_many(const Values& row) const {
  const std::string count =
      fmt::format("SELECT count(*) AS n FROM {} WHERE {}", own_rows_,
                  join(all(), " AND ", [&](size_t index) { return is_exactly(row, index); }));
  return fmt::format("(SELECT n FROM ({}) AS alike) = {}", count,
                     source_.connection->query_value(count).value());
}

Strings UndoneTable::finds_row(const RowEdit& edit) const {
  const Values& row = edit.now.value();
  Strings conditions = has_key_ ? Strings{has_key(row)} : Strings();
  if (has_key_ && !edit.is_first) return conditions;
  for (const size_t index : all()) {
    const std::string same = is_exactly(row, index);
    if (same != equals(column(index).name, row, index) || !has_key_ || !contains(key_, index))
      conditions.push_back(same);
  }
  for (const std::string& name : edit.restored ? Strings() : later_columns_)
    conditions.push_back(quote(name) + " IS NULL");
  return conditions;
}

// The transaction's own have gone by then, so any others are newer.
Strings UndoneTable::lacks_dependents(const RowEdit& edit) const {
  Strings conditions;
  for (const auto& [child, key] : dependents_) {
    const ColumnList referred = list(key.parent_columns);
    const bool is_harmed = edit.restored ? key.on_update.starts_with("SET") : acts(key.on_delete);
    if (!edit.now || !is_harmed ||
        any_of(referred, [&edit](size_t index) { return !(*edit.now)[index]; }) ||
        !any_of(referred, [&edit](size_t index) {
          return !edit.restored || (*edit.restored)[index] != (*edit.now)[index];
        }))
      continue;
    Strings refers;
    for (size_t part = 0; part < referred.size(); ++part)
      refers.push_back(equals(key.columns[part], *edit.now, referred[part]));
    if (child == name_ && has_key_) refers.push_back("NOT (" + has_key(*edit.now) + ")");
    // MySQL lets a statement read its own table only through another query.
    conditions.push_back(
        fmt::format("NOT EXISTS (SELECT 1 FROM (SELECT 1 FROM {} WHERE {} LIMIT 1) AS referring)",
                    quote(child), join(refers, " AND ")));
  }
  return conditions;
}

std::string UndoneTable::statement_for(const RowEdit& edit, bool once) const {
  if (!edit.now) {
    const Values& row = edit.restored.value();
    return fmt::format(
        "INSERT INTO {} ({}){} SELECT {} {}", quote(name_),
        join(all(), ", ", [this](size_t index) { return quote(column(index).name); }),
        source_.connection->dialect().insert_clause(),
        join(all(), ", ", [&](size_t index) { return literal(row, index); }),
        style_.only_if(has_key_ ? fmt::format("NOT EXISTS (SELECT 1 FROM {} WHERE {})", own_rows_,
                                              has_key(row))
                       : once   ? has_as_many(row)
                                : "1 = 1"));
  }
  Strings conditions = finds_row(edit);
  for (std::string& condition : lacks_dependents(edit)) conditions.push_back(std::move(condition));
  if (once) conditions.push_back(has_as_many(*edit.now));
  const std::string which = style_.one_row(own_rows_, join(conditions, " AND "), has_key_);
  if (!edit.restored) return fmt::format("DELETE FROM {} {}", own_rows_, which);
  Strings assignments;
  Strings spared = stamps_;
  for (const size_t index : all()) {
    if ((*edit.restored)[index] == (*edit.now)[index]) continue;
    assignments.push_back(quote(column(index).name) + " = " + literal(*edit.restored, index));
    std::erase(spared, column(index).name);
  }
  for (const std::string& name : spared) assignments.push_back(quote(name) + " = " + quote(name));
  return fmt::format("UPDATE {} SET {} {}", own_rows_, join(assignments, ", "), which);
}

}  // namespace synchpoint::apply
