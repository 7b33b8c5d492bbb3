#include "apply/commands/history/commands.hpp"
#include "apply/commands/history/past_state.hpp"
#include "apply/mapping/bound_member.hpp"
#include "apply/subscribe/column_flags.hpp"
#include "common/base/json.hpp"
#include "common/status/sheet.hpp"

namespace synchpoint::apply {
namespace {

using Json = nlohmann::ordered_json;

// What befell the row at one time. Without an entry, it is a note of the history's.
struct Event {
  struct Change {
    std::string column;
    bool knows_old = false;
    std::optional<std::string> old_value;
    std::optional<std::string> value;
  };

  std::string what;
  std::optional<Entry> entry;
  std::vector<Change> changes;
};

// Each as COLUMN=VALUE. A comma parts two only where a column's name follows.
Strings key_parts(const Strings& flags, const Strings& names) {
  Strings parts;
  for (std::string_view rest : flags) {
    for (size_t comma = 0; (comma = rest.find(',', comma + 1)) != std::string_view::npos;) {
      const std::string name = split_at_equals(rest.substr(comma + 1)).first;
      if (!contains(names, name) && !contains(names, to_lower(name))) continue;
      parts.emplace_back(rest.substr(0, comma));
      rest.remove_prefix(std::exchange(comma, 0) + 1);
    }
    parts.emplace_back(rest);
  }
  return parts;
}

class Life {
 public:
  Life(const History& history, const Strings& typed_key)
      : history_(history), columns_(history.columns()) {
    const Strings names =
        map_to(columns_, [](auto& column) { return column.mapped.dropped ? "" : column.name; });
    for (const std::string& part : key_parts(typed_key, names)) {
      const auto [typed, value] = split_at_equals(part);
      if (typed.empty()) throw UsageError("--key takes COLUMN=VALUE, not '{}'", part);
      const std::string* name = resolve_name(parse_names(typed, '\0').front(), names);
      if (name == nullptr)
        throw UsageError("{} has no column {}.{}", history.name(), typed, suggestion(typed, names));
      key_[name - names.data()] = typed_value(columns_[name - names.data()], value);
    }
    Strings own_key;
    bool is_whole = true;
    for (size_t index = 0; index < columns_.size(); ++index) {
      if (columns_[index].is_key) own_key.push_back(columns_[index].name);
      is_whole = is_whole && columns_[index].is_key == key_.contains(index);
    }
    if (!is_whole && !own_key.empty())
      throw UsageError("the key of {} is ({}). Give --key a value for each of those.",
                       history.name(), join(own_key, ", ", spell));
  }

  std::vector<Event> events() {
    for (const Lineage& lineage : history_.lineages()) {
      const std::vector<Blind> spans = blind_spans(lineage, {});
      auto span = spans.begin();
      const auto tell_notes_before = [&](Position position) {
        for (; span != spans.end() && span->after < position; ++span) {
          if (span->note->type != HistoryNote::Type::Gap) continue;
          events_.push_back({fmt::format("changes after position {} may be missing: {}",
                                         span->after.value, span->note->description)});
          is_sure_ = false;
        }
      };
      for (const HistoryNote& note : lineage.notes) {
        if (note.type != HistoryNote::Type::Pruning) continue;
        events_.assign(
            {{fmt::format("changes up to position {} were pruned", note.through.value().value)}});
      }
      for (const auto& [order, found] : entries_of(lineage)) {
        settle_copy(&found.entry);
        tell_notes_before(found.entry.position());
        add(lineage, found);
      }
      settle_copy(nullptr);
      tell_notes_before({INT64_MAX});
    }
    return std::move(events_);
  }

 private:
  struct Found {
    Entry entry;
    bool has_key = false;  // it leaves a row with the key, or deletes one
  };

  std::string typed_value(const HistoryColumn& column, const std::string& typed) const {
    const TypeKind kind = column.mapped.type.kind;
    std::string value = in_common_form(column.mapped.type, Spelling::Exact, typed);
    if (kind == TypeKind::Boolean) value = value.substr(0, 1);
    const bool is_unfit =
        ((kind == TypeKind::Integer || kind == TypeKind::Decimal) && !is_plain_number(value)) ||
        (kind == TypeKind::Binary && !value.starts_with("\\x"));
    if (is_unfit || !equals(column.value, value))
      throw UsageError("{} is {}, which cannot be '{}'", spell(column.name),
                       column.mapped.type.shown(), show_value(typed));
    return value;
  }

  std::optional<std::string> equals(WrittenColumn column, const std::string& value) const {
    if (column.column.type.kind == TypeKind::Text)
      column.rule.comparand = "?";  // or no index would serve
    const auto literal = literal_for(history_.target().queries, column, value);
    if (!literal) return std::nullopt;
    return fmt::format("{} {} {}", quote(column.column.name), column.column.equality, *literal);
  }

  // Each look-up has an index of its own. A truncation has no values.
  std::map<ChangeOrder, Found> entries_of(const Lineage& lineage) const {
    Strings now;
    Strings before;
    Strings names;
    Strings old_names;
    for (const auto& [index, value] : key_) {
      const HistoryColumn& column = columns_[index];
      now.push_back(equals(column.value, value).value());
      names.push_back(column.value.column.name);
      if (!column.old_value) continue;
      before.push_back(equals(*column.old_value, value).value_or("1 = 0"));
      old_names.push_back(column.old_value->column.name);
    }
    std::map<ChangeOrder, Found> found;
    const auto look_up = [&](const std::string& condition, bool has_key) {
      history_.read_entries(columns_, lineage.condition + " AND " + condition, "",
                            [&](const Entry& entry) {
                              if (!lineage.is_latest || entry.position() <= history_.recorded())
                                found.emplace(entry.order, Found{entry, has_key});
                            });
    };
    look_up(join(now, " AND "), true);
    if (before.size() == now.size())
      look_up(join(before, " AND ") + " AND " + moves_key(history_.table(), names, old_names),
              false);
    const std::string lacks_key =
        join(names, " AND ", [](auto& name) { return quote(name) + " IS NULL"; });
    // A column that is a constant has its value there too.
    const bool has_constant =
        any_of(key_, [this](auto& part) { return !columns_[part.first].mapped.source_name; });
    look_up((has_constant ? "" : lacks_key + " AND ") + "ibmsnap_operation = 'T'", false);
    return found;
  }

  // Of a row that has just come from another key.
  std::optional<Values> values_before(const Lineage& lineage, const Entry& entry) const {
    Strings conditions{lineage.condition, is_before(entry.order)};
    for (const auto& [index, value] : key_)
      conditions.push_back(
          equals(columns_[index].value, entry.old_values[index].value_or(value)).value_or("1 = 0"));
    std::optional<Values> values;
    history_.read_entries(columns_, join(conditions, " AND "),
                          kLatestFirst + std::string(" LIMIT 1"), [&values](Entry last) {
                            if (last.operation != Operation::Delete)
                              values = std::move(last.values);
                          });
    return values;
  }

  // A copy begins with a truncation. If the row does not follow, it went unseen.
  void settle_copy(const Entry* next) {
    if (!copy_ || (next != nullptr && next->is_of_copy() && next->position() == copy_->position()))
      return;
    if (std::exchange(state_, {})) events_.push_back({"gone", copy_});
    copy_.reset();
  }

  void add(const Lineage& lineage, const Found& found) {
    const Entry& entry = found.entry;
    if (entry.operation == Operation::Truncate) {
      if (entry.is_of_copy()) return void(copy_ = entry);
      if (std::exchange(state_, {})) events_.push_back({"truncate", entry});
      return;
    }
    const bool is_update = entry.operation == Operation::Update;
    const bool has_arrived = is_update && found.has_key && any_of(key_, [&entry](auto& part) {
                               return entry.old_values[part.first] &&
                                      entry.old_values[part.first] != entry.values[part.first];
                             });
    if (has_arrived) state_ = values_before(lineage, entry);
    if (entry.operation == Operation::Insert && !entry.is_of_copy()) state_.reset();
    Event event{entry.is_of_copy()                     ? "copy"
                : is_update                            ? "update"
                : entry.operation == Operation::Insert ? "insert"
                                                       : "delete",
                entry};
    for (size_t index = 0; index < columns_.size(); ++index) {
      if (auto change = change_of(entry, index)) event.changes.push_back(std::move(*change));
    }
    if (!entry.is_of_copy() || !event.changes.empty()) events_.push_back(std::move(event));
    const bool stays = found.has_key && entry.operation != Operation::Delete;
    state_ = stays ? std::optional(entry.values) : std::nullopt;
    is_sure_ = true;
    copy_.reset();
  }

  std::optional<Event::Change> change_of(const Entry& entry, size_t index) const {
    const HistoryColumn& column = columns_[index];
    const auto& value = entry.values[index];
    if (!value && column.mapped.dropped) return std::nullopt;
    if (entry.operation == Operation::Delete) return Event::Change{column.name, true, value};
    Event::Change change{column.name, false, {}, value};
    // The old value of a column that was a key only later, or only earlier, may be missing.
    const bool has_image =
        column.old_value && (entry.old_values[index] || !state_ || !is_sure_ ||
                             history_.member().before_images == BeforeImages::All);
    if (entry.operation == Operation::Update && has_image) {
      change = {column.name, true, entry.old_values[index], value};
    } else if (state_ && (is_sure_ || entry.is_of_copy())) {
      change = {column.name, true, (*state_)[index], value};
    }
    return change.knows_old && change.old_value == value ? std::nullopt : std::optional(change);
  }

  const History& history_;
  const HistoryColumns& columns_;
  std::map<size_t, std::string> key_;  // by the index of its column
  std::optional<Values> state_;        // as the last entry left the row
  bool is_sure_ = true;                // no gap has come since
  std::optional<Entry> copy_;          // the truncation of a copy that has yet to bring the row
  std::vector<Event> events_;
};

Json json_value(const std::optional<std::string>& value) {
  return value ? Json(plain_text(*value)) : Json();
}

Json event_json(const Event& event) {
  if (!event.entry) return {{"operation", "gap"}, {"note", event.what}};
  Json changes = Json::array();
  for (const Event::Change& change : event.changes) {
    changes.push_back({{"column", change.column}});
    if (change.knows_old) changes.back()["old"] = json_value(change.old_value);
    if (event.entry->operation != Operation::Delete)
      changes.back()["new"] = json_value(change.value);
  }
  return {{"position", event.entry->position().value},
          {"time", to_string(event.entry->time)},
          {"operation", event.what},
          {"actor", json_value(event.entry->actor)},
          {"login", json_value(event.entry->login)},
          {"changes", changes}};
}

void print_event(const Event& event) {
  if (!event.entry) return fmt::print("note: {}\n", on_one_line(event.what));
  const Entry& entry = *event.entry;
  fmt::print("{} UTC  position {}  {}{}{}\n", to_string(entry.time), entry.position().value,
             event.what, entry.actor ? "  by " + shown_value(entry.actor) : "",
             entry.login ? "  login " + shown_value(entry.login) : "");
  for (const Event::Change& change : event.changes) {
    const std::string old = change.knows_old ? shown_value(change.old_value) : "?";
    fmt::print("    {}: {}\n", on_one_line(change.column),
               entry.operation == Operation::Delete ? old
               : change.knows_old || entry.operation == Operation::Update
                   ? old + " -> " + shown_value(change.value)
                   : shown_value(change.value));
  }
}

}  // namespace

void print_life(const SetChoice& choice, const Strings& key, const Period& period, bool as_json) {
  const ChosenHistories found(choice);
  std::vector<Event> events;
  try {
    events = Life(found.all.at(0), key).events();
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::BadValue) throw;
    throw UsageError("--key does not suit its columns: {}", error.what());
  }
  std::erase_if(events, [&period](const Event& event) {
    return event.entry && !period.has(event.entry->time);
  });
  if (as_json) return fmt::print("{}\n", show_json({{"events", map_to(events, event_json)}}, 2));
  if (!any_of(events, [](const Event& event) { return event.entry.has_value(); }))
    fmt::print("{} has no change to that row\n", found.all.at(0).name());
  std::ranges::for_each(events, print_event);
}

}  // namespace synchpoint::apply
