#include "common/engines/sqlite/inspector.hpp"

#include <set>

#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/sqlite/conflicts.hpp"
#include "common/engines/sqlite/new_columns.hpp"
#include "common/engines/sqlite/spellings.hpp"
#include "common/engines/sqlite/triggers.hpp"
#include "common/source/registered_shape.hpp"

namespace synchpoint::capture {
namespace {

// A fingerprint has these parts, between blanks.
enum Part : size_t { Definition, Companions, RootPage };

std::string part_of(const std::string& fingerprint, Part part) {
  const Strings parts = split(fingerprint, ' ');
  return part < parts.size() ? parts[part] : "";
}

}  // namespace

TriggerInspector::TriggerInspector(Connection& source, const std::optional<std::string>& only_table)
    : source_(source) {
  for (const Row row :
       source.query("SELECT rowid, type, name, tbl_name, rootpage, sql FROM sqlite_schema WHERE "
                    "tbl_name = coalesce(?, tbl_name) COLLATE NOCASE ORDER BY name",
                    {only_table})) {
    Fields fields(row);
    const Entry& entry =
        entries_.emplace_back(Entry{fields.integer(), fields.text(), fields.text(), fields.text(),
                                    fields.integer(), fields.text()});
    by_table_.emplace(to_lower(entry.table), entries_.size() - 1);
    by_name_.emplace(entry.name, entries_.size() - 1);
  }
}

const TriggerInspector::Entry* TriggerInspector::find_own(int registration_id,
                                                          std::string_view suffix) const {
  const auto found = by_name_.find(trigger_prefix(registration_id).append(suffix));
  return found == by_name_.end() ? nullptr : &entries_[found->second];
}

std::vector<const TriggerInspector::Entry*> TriggerInspector::entries_of(
    const TableName& table) const {
  std::vector<const Entry*> found;
  const auto [first, end] = by_table_.equal_range(to_lower(table.table));
  for (auto at = first; at != end; ++at) found.push_back(&entries_[at->second]);
  return found;
}

std::string TriggerInspector::fingerprint(const TableName& table) const {
  const Entry* own = nullptr;
  std::string companions;
  for (const Entry* entry : entries_of(table)) {
    if (entry->type == "table")
      own = entry;
    else
      companions += entry->sql;
  }
  // A virtual table has no root page, and cannot have triggers.
  return own == nullptr || own->root_page == 0
             ? ""
             : fmt::format("{:x} {:x} {}", hash_bytes(own->sql), hash_bytes(companions),
                           own->root_page);
}

bool TriggerInspector::has_changed(const Registration& registration) const {
  if (registration.state == RegistrationState::Dropped) return table_of(registration).has_value();
  const Entry* insert = find_own(registration.id, kInsertTrigger);
  return fingerprint(registration.source) != registration.fingerprint || insert == nullptr ||
         is_outdated(insert->sql) || find_own(registration.id, kTriggersMadeView) == nullptr ||
         was_rebuilt(registration, registration.source) ||
         has_younger_trigger(registration, registration.source);
}

const Registrations& TriggerInspector::registrations() const {
  if (!registrations_) registrations_ = read_register(source_);
  return *registrations_;
}

std::vector<const Registration*> TriggerInspector::others_on(
    const TableName& table, const Registration& registration) const {
  const std::vector<const Entry*> entries = entries_of(table);
  std::vector<const Registration*> others;
  for (const auto& [id, other] : registrations()) {
    if (id != registration.id && contains(entries, find_own(id, kInsertTrigger)))
      others.push_back(&other);
  }
  return others;
}

bool TriggerInspector::has_triggers_under_name(const Registration& registration) const {
  const Entry* trigger = find_own(registration.id, kInsertTrigger);
  return trigger != nullptr && to_lower(trigger->table) == to_lower(registration.source.table);
}

// A migration may rename the old table aside, and give its name to a new one. In a chain of renames
// each registration keeps its name if the one before does, since that leaves its own table behind.
bool TriggerInspector::keeps_name(const Registration& registration) const {
  std::set<int> seen;
  for (const Registration* link = &registration; seen.insert(link->id).second;) {
    if (fingerprint(link->source).empty()) return false;
    const std::vector<const Registration*> others = others_on(link->source, *link);
    if (others.empty()) return true;
    link = others.front();
    if (has_triggers_under_name(*link)) return false;
  }
  return false;  // the names went round in a circle
}

std::optional<TableName> TriggerInspector::table_of(const Registration& registration) const {
  const Entry* trigger = find_own(registration.id, kInsertTrigger);
  if (has_triggers_under_name(registration) || keeps_name(registration)) return registration.source;
  if (trigger == nullptr) return std::nullopt;
  const TableName table = Spellings(registrations()).of(trigger->table);
  // A migration may have given it the triggers of the table whose name it took.
  const auto holds_it = [this](auto* other) { return has_triggers_under_name(*other); };
  if (any_of(others_on(table, registration), holds_it)) return std::nullopt;
  return table;
}

// A migration or a bulk load that knows of triggers makes ours again, after it has written the
// rows. But they are then younger than our trigger on ibmsnap_seal, or than our view. If it makes
// those again too, a table that has both moved and changed gives it away: VACUUM never changes a
// definition.
bool TriggerInspector::was_rebuilt(const Registration& registration, const TableName& table) const {
  const std::vector<const Entry*> entries = entries_of(table);
  const Entry* witness = find_own(registration.id, kSealTrigger);
  if (const Entry* view = find_own(registration.id, kTriggersMadeView);
      view != nullptr && witness != nullptr) {
    const auto is_own_trigger = [prefix = trigger_prefix(registration.id)](const Entry* entry) {
      return entry->type == "trigger" && entry->name.starts_with(prefix);
    };
    const size_t on_table = std::count_if(entries.begin(), entries.end(), is_own_trigger);
    if (view->age < witness->age || view->sql != triggers_made_view(registration.id, on_table + 1))
      return true;
  }
  const auto differs = [&, now = fingerprint(table)](Part part) {
    return part_of(now, part) != part_of(registration.fingerprint, part);
  };
  const auto is_newer = [&](const Entry* entry) {
    return (entry->type == "table" || entry->name.starts_with(trigger_prefix(registration.id))) &&
           entry->age > witness->age;
  };
  return entries.empty() || witness == nullptr || any_of(entries, is_newer) ||
         (differs(RootPage) && differs(Definition));
}

// A table's youngest trigger fires first.
bool TriggerInspector::has_younger_trigger(const Registration& registration,
                                           const TableName& table) const {
  const Entry* ours = find_own(registration.id, kInsertTrigger);
  return ours != nullptr && any_of(entries_of(table), [ours](const Entry* entry) {
           return entry->type == "trigger" && entry->age > ours->age &&
                  !entry->name.starts_with("ibmsnap_");
         });
}

// Columns keep their order through renames and drops, and new ones come last.
std::optional<TableShape> TriggerInspector::numbered_by_triggers(const Registration& registration,
                                                                 const TableShape& table) const {
  const Entry* trigger = find_own(registration.id, kInsertTrigger);
  const Strings names = trigger == nullptr ? Strings() : recorded_columns(trigger->sql);
  Registration renamed = registration;
  auto name = names.begin();
  for (RegisteredColumn& column : renamed.columns) {
    if (!column.cd_column || column.retired()) continue;
    if (name == names.end() || std::count(names.begin(), names.end(), *name) > 1)
      return std::nullopt;
    column.name = *name++;
  }
  // One that is not recorded may have lost its name to one that is.
  for (RegisteredColumn& column : renamed.columns) {
    if (!column.cd_column && contains(names, column.name)) column.name.clear();
  }
  return numbered_by_name(renamed, table);
}

// Whether a column was dropped and added again, as far as their order tells.
bool TriggerInspector::has_moved_column(const Registration& registration,
                                        const TableShape& table) const {
  const Strings before =
      source_.query_column("SELECT name FROM pragma_table_info(?) ORDER BY cid",
                           {trigger_prefix(registration.id).append(kNullsTable)});
  auto place = before.begin();
  for (const Column& column : before.empty() ? std::vector<Column>() : table.columns) {
    const RegisteredColumn* known = registration.live_column(column.id);
    if (known != nullptr && place == before.end()) return true;
    if (known == nullptr) continue;
    place = std::find(place, before.end(), known->name);
    if (place++ == before.end()) return true;
  }
  return false;
}

Inspection TriggerInspector::inspect(const Registration& registration) const {
  const auto found = table_of(registration);
  const auto table = found ? source_.describe_source(*found) : std::nullopt;
  if (!table) return {};
  const TableName& name = table->name;
  const Entry* guard = find_own(registration.id, kBeforeInsertTrigger);
  const bool is_intact = guard != nullptr &&
                         find_own(registration.id, kBeforeUpdateTrigger) != nullptr &&
                         !was_rebuilt(registration, name);
  Inspection result{is_intact ? numbered_by_triggers(registration, *table) : std::nullopt};
  if (!result.shape) {
    result.shape = numbered_by_name(registration, *table);
    result.unlogged_change = result.missed_changes = "it was rebuilt, or its triggers were dropped";
    return result;
  }
  if (has_younger_trigger(registration, name))
    result.unlogged_change = "it got a trigger that may have fired before Synchpoint's";
  if (any_of(conflict_conditions(source_, *table), [guard](const std::string& conflict) {
        return guard->sql.find(conflict) == std::string::npos;
      })) {
    result.unlogged_change = "it got a unique index, by which REPLACE may have deleted rows";
  }
  if (has_moved_column(registration, *result.shape))
    result.unlogged_change = "a column of it was dropped and added again";
  const auto is_dropped = [&result](const RegisteredColumn& column) {
    return !column.retired() && find_by(result.shape->columns, &Column::id, column.id) == nullptr;
  };
  if (registration.key().empty() && any_of(registration.columns, is_dropped))
    result.unlogged_change = "it lost a column by which its rows were told apart";
  const auto is_new = [&registration](const Column& column) {
    return registration.live_column(column.id) == nullptr;
  };
  if (registration.options.all_columns && any_of(result.shape->columns, is_new) &&
      !result.unlogged_change && !find_initial_values(source_, registration, *result.shape))
    result.unlogged_change = "it got a column that its triggers did not know";
  return result;
}

}  // namespace synchpoint::capture
