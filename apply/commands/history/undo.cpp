#include "apply/commands/history/commands.hpp"
#include "apply/commands/history/undone_table.hpp"
#include "apply/engines/registry.hpp"
#include "common/base/log.hpp"
#include "common/status/sheet.hpp"

namespace synchpoint::apply {
namespace {

// Those between the tables. Each table also learns of all that refer to it.
std::vector<EditedReference> read_references(Source& source, std::vector<UndoneTable>& tables) {
  std::set<TableName> children;
  for (const ForeignKey& key : source.engine->foreign_keys()) {
    if (find_by(tables, &UndoneTable::name, key.parent) != nullptr) children.insert(key.child);
  }
  const auto reader = schema_reader(*source.connection);
  const bool defers_all = source.connection->dialect().engine() == Engine::Sqlite;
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
                            parent->list(key.parent_columns), key.on_update == "CASCADE",
                            defers_all || !key.deferral.empty(),
                            child->takes_null(child->list(key.columns)),
                            !key.on_delete.empty() && key.on_delete != "NO ACTION"});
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

// Whole before any of it is printed, since a step may be refused.
std::string text_of(const std::vector<RowEdit>& edits, const std::vector<UndoneTable>& tables) {
  std::set<std::optional<size_t>> telling;
  for (size_t table = 0; table < tables.size(); ++table)
    telling.insert(tables[table].telling_edit(edits, table));
  std::string text;
  for (size_t index = 0; index < edits.size(); ++index)
    text += tables[edits[index].table].step_for(edits[index], telling.contains(index));
  return text;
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
  const auto [steps, has_knot] =
      in_acceptable_order(std::move(edits), map_to(tables, &UndoneTable::keys), references);
  if (steps.empty())
    throw UsageError(
        "there is nothing to take back: in the columns that the tables have today, the rows came "
        "out as they were");
  if (has_knot)
    log::warning(
        "these rows refer to each other by foreign keys that take no NULL and cannot be deferred. "
        "The source will refuse the script, unless you switch its checks off for it.");
  const std::string body = text_of(steps, tables);

  const std::string what = first == last
                               ? fmt::format("the transaction at position {}", first.value)
                               : fmt::format("positions {} to {}", first.value, last.value);
  const Timestamp time = std::ranges::min(map_to(reversals, &Reversal::time));
  fmt::print(
      "-- Takes back {}, of {} UTC, in {}.\n-- If one of its rows has been changed since, this "
      "changes nothing.\n",
      what, synchpoint::to_string(time), count_of(std::ssize(steps), "step"));
  if (const std::string others = tables_without_history(source, found); !others.empty())
    fmt::print("-- It does not take back any change to {}: {}\n",
               choice.tables.empty() ? "the tables without a history here" : "the other tables",
               others);
  if (source.connection->dialect().engine() == Engine::Sqlite && first == last)
    log::warning(
        "at SQLite a position may be just one change of a transaction. To undo the rest too, add "
        "--through.");
  fmt::print("{}{}{}", style->beginning(), body, style->ending());
}

}  // namespace synchpoint::apply
