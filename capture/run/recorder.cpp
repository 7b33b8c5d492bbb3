#include "capture/run/recorder.hpp"

#include "common/base/fault_point.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/neighbours.hpp"

namespace synchpoint::capture {
namespace {

// A dropped table's last changes may still lie ahead in the log.
bool is_captured(const Registration& registration) {
  return registration.state == RegistrationState::Active ||
         (registration.state == RegistrationState::Dropped && registration.cd_old_synchpoint);
}

// The signal that an insert into ibmsnap_signal sends; empty unless the row is pending.
std::optional<Signal> signal_from(const LogTable& table, const LogChange& change) {
  const auto value = [&](std::string_view name) -> Field {
    const LogColumn* column = find_by(table.columns, &LogColumn::name, name);
    return column == nullptr ? Field() : change.after[column - table.columns.data()].field;
  };
  // A partial row leaves out the columns that took their defaults.
  if (change.operation != Operation::Insert || value("signal_state").value_or("P") != "P")
    return std::nullopt;
  return make_signal(parse_integer(value("signal_id").value_or("")).value_or(0),
                     value("signal_type"), value("signal_subtype"), value("signal_input_in"),
                     value("signal_login"));
}

// Many for a transaction's first thousand cascades, and fewer for its next millions. A refresh's
// rows are numbered from 10^12 on.
int64_t spare_intents(int64_t used) {
  return used < 100'000'000'000 ? 100'000'000 : used < 900'000'000'000 ? 100'000 : 0;
}

constexpr Duration kMendInterval = std::chrono::seconds(2);

}  // namespace

Recorder::Recorder(Connection& source, LogEngine& engine)
    : source_(source),
      engine_(engine),
      committed_(read_restart(source)),
      cache_(source, engine),
      follower_(engine, cache_),
      signal_table_{source.control_table("").schema.empty() ? "" : "asn", "ibmsnap_signal"} {
  reload_register();
}

void Recorder::reload_register() { committed_.register_level = -1; }

Batch& Recorder::batch() {
  return batch_ ? *batch_ : batch_.emplace(source_, engine_, cache_, committed_, totals_);
}

void Recorder::commit(const LogReader& reader, std::optional<Timestamp> read_time) {
  Batch& open = batch();
  engine_.await_all_visible(batch_transactions_);
  follow_catalog();
  open.commit(reader.bookmark(), reader.proof(), read_time);
  batch_.reset();
  batch_transactions_.clear();
  strangers_.clear();
}

void Recorder::obey(const std::vector<Signal>& signals, Timestamp seen) {
  RegisterEditor& editor = batch().editor();
  for (const Signal& signal : signals)
    SignalHandler(editor, requests_).obey(signal, editor.take_position());
  batch().note_commit_time(std::max(seen, log_time_.value_or(seen)));
}

bool Recorder::catalog_has_changed() {
  return !follower_.changed_registrations().empty() || cd_rights_differ(source_);
}

void Recorder::follow_members() {
  if (!batch().editor().follow_members().empty()) cache_.index_tables();
}

void Recorder::follow_catalog() {
  Batch& open = batch();
  if (std::exchange(known_ids_version_, cache_.version()) != cache_.version()) {
    for (const auto& [id, registration] : cache_.registrations()) {
      for (const int64_t log_id : engine_.log_ids(registration)) known_ids_.insert(log_id);
    }
  }
  follower_.follow(open);
}

void Recorder::look_for_parent(const LogTable& table) {
  const auto may_be_parent = [this](const auto& entry) {
    return is_captured(entry.second) && engine_.may_gain_log_ids(entry.second);
  };
  if (strangers_.contains(table.id) || !any_of(cache_.registrations(), may_be_parent)) return;
  strangers_.insert(table.id);
  await_visible();
  follow_catalog();
  if (!cache_.destinations(table.id).empty() || known_ids_.contains(table.id) ||
      engine_.is_logged_by_request(table.id))
    return;
  // It has left its parent again, and only its columns can tell which that was.
  for (auto& entry : cache_.registrations()) {
    if (!may_be_parent(entry) || find_route(entry.second, table, true).doubt) continue;
    note_missed(entry.second,
                fmt::format("its partition {} was added, and detached or dropped again",
                            to_string(table.name)));
  }
}

void Recorder::note_missed(Registration& registration, const std::string& reason,
                           const std::vector<RowScope>& scopes) {
  await_visible();
  batch().editor().require_reload(registration, reason, scopes);
  batch().editor().note_gap(registration, reason);
}

void Recorder::on_begin(const LogTransaction& transaction) {
  transaction_ = transaction;
  seen_visible_ = false;
  origin_.reset();
  actor_ = {};
}

void Recorder::on_table(const LogTable& table) {
  LogTable& known = log_tables_[table.id];
  if (known == table) return;
  known = table;
  for (RegisterCache::Destination& destination : cache_.destinations(table.id)) {
    destination.route.reset();
  }
}

std::span<RegisterCache::Destination> Recorder::routed_destinations(const LogTable& table) {
  const auto route_all = [&] {
    bool all_exact = true;
    for (RegisterCache::Destination& to : cache_.destinations(table.id)) {
      if (to.route) continue;
      to.route = find_route(to.table->registration(), table, to.is_partition);
      all_exact = all_exact && to.route->exact;
    }
    return all_exact;
  };
  if (!route_all()) {
    await_visible();
    follow_catalog();
    route_all();
  }
  return cache_.destinations(table.id);
}

void Recorder::await_visible() {
  if (!std::exchange(seen_visible_, true)) engine_.await_visible(transaction_.value().id);
}

Sequence& Recorder::sequence() {
  return sequence_ ? *sequence_ : sequence_.emplace(Sequence{batch().editor().take_position()});
}

void Recorder::write_if_full() {
  if (batch_ && batch_->is_full(memory_limit_)) batch_->write_rows();
}

// With a distribution database, such a table at the source is the application's, for its actors.
void Recorder::hear(Signal signal) {
  if (source_.is_remote_store()) {
    if (signal.names_actor() && !signal.input.empty()) actor_ = {signal.input, signal.login};
    return;
  }
  if (signal.marks_own_writes()) origin_ = signal.input;
  signals_.push_back(std::move(signal));
}

void Recorder::on_change(const LogChange& change) {
  const LogTable& table = log_tables_.at(change.table_id);
  if (table.name == signal_table_) {
    if (auto signal = signal_from(table, change)) hear(std::move(*signal));
    return;
  }
  if (cache_.destinations(table.id).empty()) look_for_parent(table);
  if (!captures(table.id)) return;
  hold_register();
  for (const RegisterCache::Destination& to : routed_destinations(table)) {
    CapturedTable& captured = *to.table;
    if (!to.route || !is_captured(captured.registration())) continue;
    if (origin_ && !captured.registration().recapture) continue;
    if (const auto flaw = captured.flaw(*to.route, change)) {
      note_missed(captured.registration(), *flaw);
    } else if (!captured.skips(*to.route, change)) {
      const size_t memory = captured.memory();
      captured.add(*to.route, change, sequence());
      cache_.note_rows_added(captured, captured.memory() - memory);
      fault_point("capture-row");
    }
  }
  write_if_full();
}

void Recorder::on_truncate(std::span<const int64_t> table_ids) {
  hold_register();
  for (const int64_t id : table_ids) {
    const auto described = log_tables_.find(id);
    if (described != log_tables_.end() && cache_.destinations(id).empty())
      look_for_parent(described->second);
  }
  std::map<int, std::pair<CapturedTable*, std::vector<RowScope>>> truncated_parts;
  for (const int64_t id : table_ids) {
    for (const RegisterCache::Destination& to : cache_.destinations(id)) {
      auto& [table, parts] = truncated_parts[to.table->registration().id];
      table = to.table;
      parts.push_back(engine_.scope_of(table->registration(), id));
    }
  }
  for (const auto& [id, entry] : truncated_parts) {
    const auto& [table, parts] = entry;
    if (!is_captured(table->registration())) continue;
    if (parts.size() < engine_.log_ids(table->registration()).size()) {
      note_missed(table->registration(), "one of its partitions was truncated", parts);
      continue;
    }
    const size_t memory = table->memory();
    table->add_truncation(sequence());
    cache_.note_rows_added(*table, table->memory() - memory);
  }
}

void Recorder::on_commit(LogPosition end) {
  if (!transaction_) throw Failure("the log holds a commit without its begin");
  const LogTransaction& transaction = *transaction_;
  if (!signals_.empty()) {
    SignalHandler handler(batch().editor(), requests_);
    for (const Signal& signal : signals_) handler.obey(signal, sequence().commit, transaction.id);
    actor_ = handler.actor();
    signals_.clear();
  }
  if (sequence_) {
    batch_transactions_.push_back(transaction.id);
    if (sequence_->intent > 0) {
      batch().add_unit_of_work(sequence_->commit, transaction, actor_, origin_, engine_.spell(end));
    }
    batch().note_commit_time(transaction.commit_time);
    write_if_full();
  }
  log_time_ = transaction.commit_time;
  sequence_.reset();
  transaction_.reset();
}

// Only a signal makes a table active, so the register that we hold can rule one out.
bool Recorder::captures(int64_t table_id) {
  return any_of(cache_.destinations(table_id),
                [](auto& to) { return is_captured(to.table->registration()); });
}

void Recorder::on_altered(const std::vector<int>& registration_ids, const Inspector& inspect) {
  follower_.follow(batch(), registration_ids, inspect);
}

Registration* Recorder::captured(int registration_id) {
  Registrations& all = batch().editor().registrations();
  const auto found = all.find(registration_id);
  return found != all.end() && found->second.state == RegistrationState::Active ? &found->second
                                                                                : nullptr;
}

void Recorder::on_unlogged(int registration_id, const std::string& reason) {
  if (Registration* registration = captured(registration_id))
    batch().editor().require_reload(*registration, reason);
}

void Recorder::on_missed(int registration_id, const std::string& reason) {
  on_unlogged(registration_id, reason);
  if (Registration* registration = captured(registration_id))
    batch().editor().note_gap(*registration, reason);
}

// A copy that was taken at the old server cannot be compared with the new one's log.
void Recorder::on_failover() {
  hold_register();
  const RowBatch straddling = ControlTables(source_).query(
      "SELECT 1 FROM {prune_set} p JOIN {signal} s ON s.signal_input_in = p.load_tracer WHERE "
      "s.signal_state = 'P'");
  if (straddling.empty()) return;
  for (const auto& [id, registration] : registrations())
    on_unlogged(id, "the source failed over just after a refresh");
}

void Recorder::on_cascade(const LogCascade& cascade) {
  std::vector<Registration*> reached =
      map_to(cascade.registration_ids, [this](int id) { return captured(id); });
  std::erase(reached, nullptr);
  if (reached.empty()) return;
  // A history numbers the rows that it adds for this from the intents that are left out after it.
  const bool is_recorded =
      any_of(reached, [](auto* each) { return each->row_detail >= RowDetail::DeletedRows; });
  const int64_t spare = is_recorded ? spare_intents(sequence().intent) : 0;
  ++sequence().intent;
  batch().add_cascade(sequence(), spare, cascade);
  sequence().intent += spare;
  for (Registration* registration : reached) cache_.note_cascade(*registration, sequence().commit);
  write_if_full();
}

std::vector<int> CatalogFollower::changed_registrations() {
  const Clock::time_point started = Clock::now();
  std::vector<int> changed = engine_.changed_registrations(cache_.registrations());
  check_time_ = Clock::now() - started;
  std::erase_if(changed, [this](int id) { return !next_attempt_[id].passed(); });
  return changed;
}

void CatalogFollower::follow(Batch& batch) {
  follow(batch, changed_registrations(),
         [this](const Registration& registration) { return engine_.inspect(registration); });
}

void CatalogFollower::follow(Batch& batch, const std::vector<int>& changed,
                             const Inspector& inspect) {
  if (changed.empty()) return;
  batch.write_rows();
  RegisterEditor& editor = batch.editor();
  std::map<int, TableName> new_names;
  for (const int id : changed) {
    Registration& registration = editor.registrations().at(id);
    try {
      const Inspection inspection = inspect(registration);
      editor.follow(registration, inspection);
      if (inspection.shape && inspection.shape->name != registration.source)
        new_names[id] = inspection.shape->name;
    } catch (const Failure& error) {
      editor.set_state(registration, RegistrationState::Stopped, error.what());
      next_attempt_[id] = Deadline(kMendInterval);
    }
  }
  editor.rename(new_names);
  cache_.index_tables();
}

}  // namespace synchpoint::capture
