#include "capture/run/register_cache.hpp"

#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"
#include "common/source/cd_layout.hpp"

namespace synchpoint::capture {
namespace {

BulkInsert cd_insert(const Registration& registration, Binding binding) {
  BulkInsert into{
      quote(registration.cd),
      map_to(cd_columns(registration), [](const std::string& name) { return quote(name); })};
  into.bindings = {Binding::Integer, Binding::Integer, Binding::Text};
  into.bindings.resize(into.columns.size(), binding);
  return into;
}

Field old_value(const LogChange& change, int index) {
  if (index == Route::kAbsent) return std::nullopt;
  return (change.before.empty() ? change.after : change.before)[index].field;
}

Field new_value(const LogChange& change, int index) {
  if (index == Route::kAbsent) return std::nullopt;
  return change.after[index].omitted ? old_value(change, index) : change.after[index].field;
}

}  // namespace

void RegisterCache::load() {
  fed_.clear();

  registrations_ = read_whole_register(source_);
  index_tables();
}

void RegisterCache::index_tables() {
  ++version_;
  destinations_.clear();
  tables_.clear();
  waiting_bytes_ = 0;
  for (auto& [id, registration] : registrations_) {
    CapturedTable& table =
        tables_.emplace(id, CapturedTable(registration, engine_.cd_binding())).first->second;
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

size_t RegisterCache::write_rows() {
  size_t written = 0;
  for (const int id : fed_) {
    CapturedTable& table = tables_.at(id);
    try {
      written += table.write(source_);
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      throw BrokenRegistration(table.registration(), error);
    }
    if (table.take_columns_changed()) save_columns(source_, table.registration());
  }
  waiting_bytes_ = 0;
  return written;
}

void RegisterCache::write_register() {
  if (fed_.empty()) return;
  const std::string cases = join(fed_, " ", [this](int id) {
    const Position newest = registrations_.at(id).cd_new_synchpoint.value_or(Position());
    return fmt::format("WHEN {} THEN {}", id, newest.value);
  });
  ControlTables(source_).execute(
      fmt::format("UPDATE {{register}} SET cd_new_synchpoint = CASE registration_id {} END "
                  "WHERE registration_id IN ({})",
                  cases, join(fed_, ", ", [](int id) { return std::to_string(id); })));
  fed_.clear();
}

CapturedTable::CapturedTable(Registration& registration, Binding binding)
    : registration_(&registration),
      into_(cd_insert(registration, binding)),
      rows_(into_.columns.size()),
      needs_whole_before_(registration.options.before_images ||
                          registration.identified_by_whole_row()) {}

std::optional<std::string> CapturedTable::flaw(const Route& route, const LogChange& change) const {
  if (route.doubt) return route.doubt;
  if (change.operation != Operation::Insert && !change.before_is_whole) {
    const bool omits_value =
        change.operation == Operation::Update &&
        any_of(route.after, [&](int i) { return i != Route::kAbsent && change.after[i].omitted; });
    if (needs_whole_before_ || !route.gives_old_key || omits_value) {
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
      operation == Operation::Update || (is_delete && registration_->options.before_images);
  for (const int index : route.before) rows_.add(has_before ? old_value(change, index) : Field());
}

void CapturedTable::add(const Route& route, const LogChange& change, Sequence& sequence) {
  if (change.operation == Operation::Update && registration_->options.update_as_delete_insert) {
    add_row(Operation::Delete, route, change, sequence);
    add_row(Operation::Insert, route, change, sequence);
  } else {
    add_row(change.operation, route, change, sequence);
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

size_t CapturedTable::write(Connection& source) {
  const RowBatch rows = std::exchange(rows_, RowBatch(rows_.width()));
  source.insert(into_, rows);
  return rows.size();
}

}  // namespace synchpoint::capture
