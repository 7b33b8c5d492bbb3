#include "common/capture/sqlite/inspector.hpp"

#include "common/capture/registered_shape.hpp"
#include "common/capture/sqlite/conflicts.hpp"
#include "common/capture/sqlite/triggers.hpp"
#include "common/db/dialect.hpp"
#include "common/ranges.hpp"

namespace synchpoint::capture {
namespace {

// A fingerprint has these parts, between blanks.
enum Part : size_t { Definition, Companions, RootPage };

std::string part_of(const std::string& fingerprint, Part part) {
  const Strings parts = split(fingerprint, ' ');
  return part < parts.size() ? parts[part] : "";
}

// Columns keep their places through a rename, and new ones come last.
TableShape numbered_by_place(const Registration& registration, TableShape table) {
  std::vector<int> ids;
  for (const RegisteredColumn& column : registration.columns) {
    if (!column.retired()) ids.push_back(column.id);
  }
  std::sort(ids.begin(), ids.end());
  int next_id = next_column_id(registration);
  for (size_t place = 0; place < table.columns.size(); ++place)
    table.columns[place].id = place < ids.size() ? ids[place] : next_id++;
  return table;
}

}  // namespace

TriggerInspector::TriggerInspector(Connection& source) : source_(source) {
  for (const Row row : source.query(
           "SELECT rowid, type, name, tbl_name, rootpage, sql FROM sqlite_schema ORDER BY name")) {
    Fields fields(row);
    const Entry& entry =
        entries_.emplace_back(Entry{fields.integer(), fields.text(), fields.text(), fields.text(),
                                    fields.integer(), fields.text()});
    by_table_.emplace(to_lower(entry.table), entries_.size() - 1);
  }
}

const TriggerInspector::Entry* TriggerInspector::find(const std::string& name) const {
  return find_by(entries_, &Entry::name, name);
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
  return own == nullptr ? ""
                        : fmt::format("{:x} {:x} {}", hash_bytes(own->sql), hash_bytes(companions),
                                      own->root_page);
}

bool TriggerInspector::has_changed(const Registration& registration) const {
  const std::string now = fingerprint(registration.source);
  if (registration.state == RegistrationState::Dropped) return !now.empty();
  return now != registration.fingerprint || was_rebuilt(registration, registration.source) ||
         has_younger_trigger(registration, registration.source);
}

TableName TriggerInspector::table_of(const Registration& registration) const {
  const Entry* trigger = find(trigger_prefix(registration) + std::string(kInsertTrigger));
  // A migration may rename the old table aside, and give its name to the new one.
  const bool keeps_name = trigger == nullptr ||
                          (!fingerprint(registration.source).empty() &&
                           !any_of(entries_of(registration.source), [](const Entry* entry) {
                             return entry->type == "trigger" && entry->name.starts_with("ibmsnap_");
                           }));
  return keeps_name ? registration.source : TableName{"", trigger->table};
}

// A migration or a bulk load that knows of triggers makes ours again, after it has written the
// rows. But they are then younger than our trigger on ibmsnap_seal. If it makes that again too, a
// table that has both moved and changed gives it away: VACUUM never changes a definition.
bool TriggerInspector::was_rebuilt(const Registration& registration, const TableName& table) const {
  const std::vector<const Entry*> entries = entries_of(table);

  const Entry* witness = find(trigger_prefix(registration) + std::string(kSealTrigger));
  const auto differs = [&, now = fingerprint(table)](Part part) {
    return part_of(now, part) != part_of(registration.fingerprint, part);
  };
  const auto is_newer = [&](const Entry* entry) {
    return (entry->type == "table" || entry->name.starts_with(trigger_prefix(registration))) &&
           entry->age > witness->age;
  };
  return entries.empty() || witness == nullptr || any_of(entries, is_newer) ||
         (differs(RootPage) && differs(Definition));
}

// A table's youngest trigger fires first.
bool TriggerInspector::has_younger_trigger(const Registration& registration,
                                           const TableName& table) const {
  const Entry* ours = find(trigger_prefix(registration) + std::string(kInsertTrigger));
  return ours != nullptr && any_of(entries_of(table), [ours](const Entry* entry) {
           return entry->type == "trigger" && entry->age > ours->age &&
                  !entry->name.starts_with("ibmsnap_");
         });
}

// SQLite rewrites triggers when it renames what they name.
std::optional<TableShape> TriggerInspector::numbered_by_triggers(const Registration& registration,
                                                                 const TableShape& table) const {
  for (const TableShape& candidate :
       {numbered_by_place(registration, table), numbered_by_name(registration, table)}) {
    Registration renamed = registration;
    for (RegisteredColumn& column : renamed.columns) {
      const Column* now =
          column.retired() ? nullptr : find_by(candidate.columns, &Column::id, column.id);
      if (now != nullptr) column.name = now->name;
    }
    // Those that run before a write depend on the indexes too.
    const bool explains =
        !any_of(table_triggers(source_, renamed, candidate), [this](const auto& trigger) {
          const Entry* found = find(trigger.first);
          return found == nullptr || (found->sql != trigger.second &&
                                      trigger.first.find("before") == std::string::npos);
        });
    if (explains) return candidate;
  }
  return std::nullopt;
}

Inspection TriggerInspector::inspect(const Registration& registration) const {
  const TableName name = table_of(registration);
  const auto table =
      fingerprint(name).empty() ? std::nullopt : source_.dialect().describe_source(source_, name);
  if (!table) return {};
  Inspection result{was_rebuilt(registration, name) ? std::nullopt
                                                    : numbered_by_triggers(registration, *table)};
  if (!result.shape) {
    result.shape = numbered_by_name(registration, *table);
    result.unlogged_change = result.missed_changes = "it was rebuilt, or its triggers were dropped";
    return result;
  }
  if (has_younger_trigger(registration, name))
    result.unlogged_change = "it got a trigger that may have fired before Synchpoint's";
  const Entry* guard = find(trigger_prefix(registration) + "before_" + std::string(kInsertTrigger));
  if (any_of(conflict_conditions(source_, *table), [guard](const std::string& conflict) {
        return guard->sql.find(conflict) == std::string::npos;
      })) {
    result.unlogged_change = "it got a unique index, by which REPLACE may have deleted rows";
  }
  const auto is_new = [&registration](const Column& column) {
    return registration.live_column(column.id) == nullptr;
  };
  if (registration.options.all_columns && any_of(result.shape->columns, is_new))
    result.unlogged_change = "it got a column that its triggers did not know";
  return result;
}

}  // namespace synchpoint::capture
