#include "apply/commands/history/commands.hpp"
#include "apply/commands/history/reversal.hpp"
#include "apply/engines/registry.hpp"
#include "common/base/log.hpp"
#include "common/status/sheet.hpp"

namespace synchpoint::apply {
namespace {

bool acts(const std::string& action) { return action == "CASCADE" || action.starts_with("SET"); }

// A table as the source has it today, and the statements that edit it.
class UndoneTable {
 public:
  UndoneTable(Source& source, const ScriptStyle& style, const Reversal& reversal)
      : source_(source),
        style_(style),
        history_(*reversal.history),
        name_(history_.member().source) {
    const auto shape = source.engine->describe(name_);
    if (!shape) refuse("the source no longer has it");
    shape_ = *shape;
    own_rows_ = source.engine->own_rows(shape_);
    columns_.resize(reversal.columns.size());
    for (const Column& column : shape_.columns) {
      if (!column.generation) bind(column, reversal.columns);
    }
    for (size_t index = 0; index < columns_.size(); ++index) {
      if (columns_[index] && reversal.columns[index].is_key) key_.push_back(index);
    }
    has_key_ = !key_.empty() && !history_.is_keyless(reversal.columns) &&
               std::ssize(key_) == std::ranges::count_if(reversal.columns, &FedColumn::is_key);
    if (!has_key_) key_ = all();
  }

  const TableName& name() const { return name_; }

  // Empty if the history had not all of them.
  ColumnList list(const Strings& names) const {
    ColumnList indexes;
    for (const std::string& name : names) {
      for (const size_t index : all()) {
        if (same_letters(column(index).name, name)) indexes.push_back(index);
      }
    }
    return indexes.size() == names.size() ? indexes : ColumnList();
  }

  std::vector<ColumnList> keys() const {
    std::vector<ColumnList> lists{key_};
    for (const UniqueKey& unique : shape_.unique_keys) {
      if (!unique.deferrable && !list(unique.columns).empty())
        lists.push_back(list(unique.columns));
    }
    return lists;
  }

  // Of a foreign key that would change its own rows if one of this table's went.
  void add_dependent(const TableName& child, const Reference& key) {
    dependents_.emplace_back(child, key);
  }

  // Takes out the values that are not written, so that no edit differs in those alone.
  RowEdit narrowed(RowEdit edit) const {
    for (auto* row : {&edit.now, &edit.restored}) {
      for (size_t index = 0; *row && index < columns_.size(); ++index) {
        if (!columns_[index]) (**row)[index].reset();
      }
    }
    return edit;
  }

  std::string step_for(const RowEdit& edit) const {
    const Values& row = edit.now ? *edit.now : edit.restored.value();
    const std::string complaint = fmt::format(
        "{}: the row ({}) = ({}) has been changed since{}", to_string(name_),
        join(key_, ", ", [this](size_t index) { return spell(column(index).name); }),
        join(key_, ", ",
             [&row](size_t index) { return std::string(clip(shown_value(row[index]), 100)); }),
        lacks_dependents(edit).empty() ? "" : ", or others have come to refer to it");
    return style_.step(statement_for(edit), complaint);
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    throw UsageError("{} cannot undo a change to {}: {}.", history_.name(), to_string(name_),
                     reason);
  }

  void bind(const Column& column, const HistoryColumns& then) {
    const auto is_fed_by_it = [&column](const HistoryColumn& each) {
      return !each.mapped.dropped && each.mapped.is_plain() &&
             each.mapped.source_name == column.name;
    };
    const HistoryColumn* today = find_by(history_.columns(), is_fed_by_it, true);
    if (today == nullptr)
      refuse(
          fmt::format("it does not have the values of {}. If that column is new, run Apply first",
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

  const Column& column(size_t index) const { return columns_[index].value(); }
  ColumnList all() const {
    ColumnList indexes;
    for (size_t index = 0; index < columns_.size(); ++index) {
      if (columns_[index]) indexes.push_back(index);
    }
    return indexes;
  }
  std::string literal(const Values& row, size_t index) const {
    const auto& value = row[index];
    return value ? style_.literal(column(index), *value) : "NULL";
  }
  // As an index or a foreign key compares it.
  std::string equals(const std::string& name, const Values& row, size_t index) const {
    return row[index]
               ? fmt::format("{} {} {}", quote(name), column(index).equality, literal(row, index))
               : quote(name) + " IS NULL";
  }
  std::string has_key(const Values& row) const {
    return join(key_, " AND ",
                [&](size_t index) { return equals(column(index).name, row, index); });
  }

  Strings finds_row(const RowEdit& edit) const {
    const Values& row = edit.now.value();
    Strings conditions = has_key_ ? Strings{has_key(row)} : Strings();
    if (has_key_ && !edit.is_first) return conditions;
    for (const size_t index : all()) {
      const auto& value = row[index];
      const std::string same = value ? style_.has_exactly(column(index), *value)
                                     : quote(column(index).name) + " IS NULL";
      if (same != equals(column(index).name, row, index) || !has_key_ || !contains(key_, index))
        conditions.push_back(same);
    }
    for (const std::string& name : edit.restored ? Strings() : later_columns_)
      conditions.push_back(quote(name) + " IS NULL");
    return conditions;
  }

  // The transaction's own have gone by then, so any others are newer.
  Strings lacks_dependents(const RowEdit& edit) const {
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

  std::string statement_for(const RowEdit& edit) const {
    if (!edit.now) {
      const Values& row = edit.restored.value();
      return fmt::format(
          "INSERT INTO {} ({}){} SELECT {} {}", quote(name_),
          join(all(), ", ", [this](size_t index) { return quote(column(index).name); }),
          source_.connection->dialect().insert_clause(),
          join(all(), ", ", [&](size_t index) { return literal(row, index); }),
          style_.only_if(has_key_ ? fmt::format("NOT EXISTS (SELECT 1 FROM {} WHERE {})", own_rows_,
                                                has_key(row))
                                  : "1 = 1"));
    }
    Strings conditions = finds_row(edit);
    for (std::string& condition : lacks_dependents(edit))
      conditions.push_back(std::move(condition));
    const std::string which = style_.one_row(own_rows_, join(conditions, " AND "), has_key_);
    if (!edit.restored) return fmt::format("DELETE FROM {} {}", own_rows_, which);
    Strings assignments;
    for (const size_t index : all()) {
      if ((*edit.restored)[index] != (*edit.now)[index])
        assignments.push_back(quote(column(index).name) + " = " + literal(*edit.restored, index));
    }
    return fmt::format("UPDATE {} SET {} {}", own_rows_, join(assignments, ", "), which);
  }

  Source& source_;
  const ScriptStyle& style_;
  const History& history_;
  TableName name_;
  TableShape shape_;
  std::string own_rows_;
  std::vector<std::optional<Column>> columns_;  // for each of the history's, if it is written
  Strings later_columns_;                       // that it has got since, without a default
  ColumnList key_;                              // without one, all columns
  bool has_key_ = false;
  std::vector<std::pair<TableName, Reference>> dependents_;
};

// Those between the tables. Each table also learns of all that refer to it.
std::vector<EditedReference> read_references(Source& source, std::vector<UndoneTable>& tables) {
  std::set<TableName> children;
  for (const ForeignKey& key : source.engine->foreign_keys()) {
    if (find_by(tables, &UndoneTable::name, key.parent) != nullptr) children.insert(key.child);
  }
  const auto reader = schema_reader(*source.connection);
  std::vector<EditedReference> references;
  for (const TableName& name : children) {
    for (const Reference& key : reader->read(name).value_or(TableSchema()).references) {
      UndoneTable* parent = find_by(tables, &UndoneTable::name, key.parent);
      if (parent == nullptr || parent->list(key.parent_columns).empty()) continue;
      parent->add_dependent(name, key);
      const UndoneTable* child = find_by(tables, &UndoneTable::name, name);
      if (child == nullptr || child->list(key.columns).empty()) continue;
      references.push_back({static_cast<size_t>(child - tables.data()), child->list(key.columns),
                            static_cast<size_t>(parent - tables.data()),
                            parent->list(key.parent_columns), key.on_update == "CASCADE"});
    }
  }
  return references;
}

// Of several histories of one table, any that can tell will do.
std::vector<Reversal> reversals_of(const ChosenHistories& found, Position first, Position last) {
  std::map<TableName, std::optional<Reversal>> by_source;
  std::map<TableName, std::string> refusals;
  for (const History& history : found.all) {
    const TableName& table = history.member().source;
    try {
      if (!by_source.contains(table)) by_source.emplace(table, reversal_of(history, first, last));
    } catch (const UsageError& error) {
      refusals.emplace(table, error.what());
    }
  }
  for (const auto& [table, refusal] : refusals) {
    if (!by_source.contains(table)) throw UsageError("{}", refusal);
  }
  std::vector<Reversal> reversals;
  for (auto& [table, reversal] : by_source) {
    if (reversal) reversals.push_back(std::move(*reversal));
  }
  if (!reversals.empty()) return reversals;
  throw UsageError(
      "the histories of set {} have no transaction at position {}. To list theirs, run: "
      "synchpoint-apply history",
      found.set.name, first.value);
}

std::string tables_without_history(Source& source, const ChosenHistories& found) {
  constexpr size_t kMostBytes = 300;
  std::vector<TableName> tables = source.engine->readable_tables();
  const std::vector<TableName> views = source.engine->views();
  std::erase_if(tables, [&](const TableName& table) {
    return contains(views, table) || any_of(found.all, [&table](const History& history) {
             return history.member().source == table || history.member().target == table;
           });
  });
  const std::string names =
      on_one_line(join(tables, ", ", [](auto& table) { return to_string(table); }));
  return names.size() > kMostBytes ? std::string(clip(names, kMostBytes)) + "..." : names;
}

}  // namespace

void print_undo_script(const SetChoice& choice, Position first, Position last) {
  const ChosenHistories found(choice);
  std::vector<Reversal> reversals = reversals_of(found, first, last);
  Source source(address_of_source(found.set, choice.source), SourceUse::rows());
  if (!source_use(found.set).feed.empty())
    throw UsageError("set {} reads staging tables, and undo needs a history of the source itself",
                     found.set.name);
  const auto style = script_style(*source.connection);
  std::vector<UndoneTable> tables;
  std::multimap<ChangeOrder, RowEdit, std::greater<>> latest_first;
  for (Reversal& reversal : reversals) {
    const UndoneTable& table = tables.emplace_back(source, *style, reversal);
    for (auto& [order, edit] : reversal.edits) {
      edit.table = tables.size() - 1;
      latest_first.emplace(order, table.narrowed(std::move(edit)));
    }
  }
  std::vector<RowEdit> edits;
  for (auto& [order, edit] : latest_first) edits.push_back(std::move(edit));
  const std::vector<EditedReference> references = read_references(source, tables);
  edits = in_acceptable_order(std::move(edits), map_to(tables, &UndoneTable::keys), references);

  const std::string what = first == last
                               ? fmt::format("the transaction at position {}", first.value)
                               : fmt::format("positions {} to {}", first.value, last.value);
  const Timestamp time = std::ranges::min(map_to(reversals, &Reversal::time));
  fmt::print(
      "-- Takes back {}, of {} UTC, in {}.\n-- If one of its rows has been changed since, this "
      "changes nothing.\n",
      what, synchpoint::to_string(time), count_of(std::ssize(edits), "step"));
  if (const std::string others = tables_without_history(source, found); !others.empty())
    fmt::print("-- It does not take back any change to the tables without a history here: {}\n",
               others);
  if (source.connection->dialect().engine() == Engine::Sqlite && first == last)
    log::warning(
        "at SQLite a position may be just one change of a transaction. To undo the rest too, add "
        "--through.");
  fmt::print("{}", style->beginning());
  for (const RowEdit& edit : edits) fmt::print("{}", tables[edit.table].step_for(edit));
  fmt::print("{}", style->ending());
}

}  // namespace synchpoint::apply
