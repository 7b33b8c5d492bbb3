#include "capture/run/register_cache.hpp"

#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"
#include "common/source/cd_layout.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kSettlingInterval = std::chrono::seconds(1);
constexpr size_t kMostUnsettled = 100;

Field old_value(const LogChange& change, int index) {
  if (index == Route::kAbsent) return std::nullopt;
  return (change.before.empty() ? change.after : change.before)[index].field;
}

Field new_value(const LogChange& change, int index) {
  if (index == Route::kAbsent) return std::nullopt;
  return change.after[index].omitted ? old_value(change, index) : change.after[index].field;
}

// An omitted value is known only if the old row has it.
bool is_unknown(const LogChange& change, int index) {
  return index != Route::kAbsent && change.after[index].omitted && !old_value(change, index);
}

}  // namespace

void RegisterCache::load() {
  fed_.clear();
  registrations_ = read_whole_register(source_);
  unsettled_.clear();
  for (const int id : recent_registrations(source_)) unsettled_.insert(id);
  settle_soon();
  index_tables();
}

void RegisterCache::index_tables() {
  ++version_;
  destinations_.clear();
  tables_.clear();
  waiting_bytes_ = 0;
  for (auto& [id, registration] : registrations_) {
    CapturedTable& table = tables_.emplace(id, CapturedTable(registration, engine_)).first->second;
    const int64_t own_id = engine_.table_id(registration);
    for (const int64_t log_id : engine_.log_ids(registration)) {
      destinations_[log_id].push_back({&table, log_id != own_id});
    }
  }
}

std::span<RegisterCache::Destination> RegisterCache::destinations(int64_t log_id) {
  const auto found = destinations_.find(log_id);
  if (found == destinations_.end()) return {};
  return found->second;
}

void RegisterCache::note_rows_added(CapturedTable& table, size_t bytes) {
  fed_.insert(table.registration().id);
  waiting_bytes_ += bytes;
}

void RegisterCache::note_cascade(Registration& registration, Position position) {
  registration.cascade_synchpoint = registration.cd_new_synchpoint = position;
  fed_.insert(registration.id);
}

size_t RegisterCache::write_rows(std::optional<CommitRange> whole) {
  size_t written = 0;
  std::vector<TableRows> waiting;
  for (const int id : fed_) {
    CapturedTable& table = tables_.at(id);
    if (table.take_columns_changed()) save_columns(source_, table.registration());
    written += waiting.emplace_back(table.take_rows()).rows.size();
  }
  store_->write(waiting, whole);
  waiting_bytes_ = 0;
  return written;
}

std::string RegisterCache::assignment(std::string_view column,
                                      const PositionOf& position_of) const {
  std::string cases;
  for (const int id : unsettled_) {
    if (!registrations_.contains(id)) continue;
    if (const auto position = position_of(registrations_.at(id)))
      cases += fmt::format(" WHEN {} THEN {}", id, position->value);
  }
  return cases.empty() ? ""
                       : fmt::format("{0} = CASE registration_id{1} ELSE {0} END", column, cases);
}

std::optional<std::string> RegisterCache::write_register(Position before, Position now) {
  const bool had_recent_positions = !unsettled_.empty();
  unsettled_.merge(fed_);
  fed_.clear();
  if (unsettled_.empty()) return std::nullopt;
  // Its rights depend on whether it has changes.
  const bool has_dropped_table = any_of(unsettled_, [this](int id) {
    return !registrations_.contains(id) ||
           registrations_.at(id).state == RegistrationState::Dropped;
  });
  if (now > before && !next_settling_.passed() && !has_dropped_table &&
      unsettled_.size() <= kMostUnsettled) {
    return join(unsettled_, ",", [&](int id) {
      return spell_recent_positions(registrations_.at(id), settled_, now);
    });
  }
  Strings assignments{
      assignment("cd_new_synchpoint", &Registration::cd_new_synchpoint),
      assignment("cascade_synchpoint", &Registration::cascade_synchpoint),
      assignment("no_values_synchpoint", [](auto& each) { return each.omissions.large_values; }),
      assignment("no_deleted_synchpoint", [](auto& each) { return each.omissions.deleted_rows; }),
      assignment("no_images_synchpoint", [](auto& each) { return each.omissions.before_images; })};
  std::erase(assignments, "");
  assignments.emplace_back("recent_positions = NULL");
  source_.execute(fmt::format("UPDATE {} SET {} WHERE registration_id IN ({}{})",
                              quote(source_.control_table("register")), join(assignments, ", "),
                              had_recent_positions ? "0, " : "",
                              join(unsettled_, ", ", [](int id) { return std::to_string(id); })));
  unsettled_.clear();
  settled_ = now;
  next_settling_ = Deadline(kSettlingInterval);
  return std::nullopt;
}

CapturedTable::CapturedTable(Registration& registration, const LogEngine& engine)
    : registration_(&registration),
      lists_unchanged_(engine.omits_unchanged_values()),
      binding_(engine.cd_binding()),
      rows_(cd_columns(registration).size() + (lists_unchanged_ ? 1 : 0)),
      needs_whole_before_(registration.identified_by_whole_row()) {}

std::optional<std::string> CapturedTable::flaw(const Route& route, const LogChange& change) const {
  if (route.doubt) return route.doubt;
  if (change.operation != Operation::Insert && !change.before_is_whole) {
    // An insert must have every value, and so must a key.
    const auto is_needed = [&](int index) {
      return registration_->options.update_as_delete_insert || contains(route.before, index);
    };
    const bool lacks_value =
        change.operation == Operation::Update && any_of(route.after, [&](int index) {
          return is_unknown(change, index) && is_needed(index);
        });
    if (needs_whole_before_ || !route.gives_old_key || lacks_value) {
      return "the log did not carry a changed row's old values";
    }
  }
  size_t new_bytes = 0;
  size_t old_bytes = 0;
  for (const int index : route.after) {
    if (!change.after.empty()) new_bytes += new_value(change, index).value_or("").size();
    old_bytes += old_value(change, index).value_or("").size();
  }
  if (std::max(new_bytes, old_bytes) <= kMaxRowBytes) return std::nullopt;
  return fmt::format("a changed row is larger than the limit of {} MB", kMaxRowBytes >> 20);
}

bool CapturedTable::skips(const Route& route, const LogChange& change) const {
  return registration_->options.skip_unchanged_rows && change.operation == Operation::Update &&
         change.before_is_whole && !any_of(route.after, [&change](int index) {
           return old_value(change, index) != new_value(change, index);
         });
}

void CapturedTable::begin_row(Operation operation, Sequence& sequence) {
  const auto code = static_cast<char>(operation);
  rows_.add_integer(sequence.commit.value);
  rows_.add_integer(++sequence.intent);
  rows_.add(std::string_view(&code, 1));
  registration_->cd_new_synchpoint = sequence.commit;
}

void CapturedTable::add_row(Operation operation, const Route& route, const LogChange& change,
                            Sequence& sequence) {
  begin_row(operation, sequence);
  const bool is_delete = operation == Operation::Delete;
  for (const int index : route.after) {
    rows_.add(is_delete ? old_value(change, index) : new_value(change, index));
  }
  const bool has_before =
      operation == Operation::Update || (is_delete && registration_->has_before_images());
  for (const int index : route.before) rows_.add(has_before ? old_value(change, index) : Field());
  if (lists_unchanged_) add_unchanged(operation, route, change, sequence);
}

// Ends the row, and notes what it falls short of.
void CapturedTable::add_unchanged(Operation operation, const Route& route, const LogChange& change,
                                  const Sequence& sequence) {
  if (operation == Operation::Insert || change.before_is_whole) return rows_.add(std::nullopt);
  Omissions& omissions = registration_->omissions;
  if (operation == Operation::Delete) omissions.deleted_rows = sequence.commit;
  if (registration_->has_before_images()) omissions.before_images = sequence.commit;
  std::string ids;
  for (size_t column = 0; operation == Operation::Update && column < route.after.size(); ++column) {
    if (is_unknown(change, route.after[column]))
      ids += fmt::format("{}{}", ids.empty() ? '{' : ',', route.after_ids[column]);
  }
  if (ids.empty()) return rows_.add(std::nullopt);
  omissions.large_values = sequence.commit;
  rows_.add(ids + '}');
}

void CapturedTable::add(const Route& route, const LogChange& change, Sequence& sequence) {
  if (change.operation == Operation::Update && registration_->options.update_as_delete_insert) {
    add_row(Operation::Delete, route, change, sequence);
    add_row(Operation::Insert, route, change, sequence);
  } else {
    add_row(change.operation, route, change, sequence);
  }
  for (const int place : route.not_yet_added) {
    registration_->columns[place].initial_commitseq = sequence.commit;
    registration_->columns[place].initial_intentseq = sequence.intent;
    columns_changed_ = true;
  }
  for (const int place : route.retired) {
    registration_->columns[place].last_synchpoint = sequence.commit;
    columns_changed_ = true;
  }
}

void CapturedTable::add_truncation(Sequence& sequence) {
  begin_row(Operation::Truncate, sequence);
  for (size_t column = cd_header_columns().size(); column < rows_.width(); ++column) {
    rows_.add(std::nullopt);
  }
}

TableRows CapturedTable::take_rows() {
  return {registration_, binding_, std::exchange(rows_, RowBatch(rows_.width()))};
}

}  // namespace synchpoint::capture
