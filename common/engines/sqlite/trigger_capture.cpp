#include "common/engines/sqlite/trigger_capture.hpp"

#include "common/base/fault_point.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/sqlite/catalog.hpp"
#include "common/engines/sqlite/inspector.hpp"
#include "common/engines/sqlite/new_columns.hpp"
#include "common/engines/sqlite/quiet.hpp"
#include "common/engines/sqlite/triggers.hpp"
#include "common/source/restart.hpp"

namespace synchpoint::capture {
namespace {

void doubt_overtaken_tables(Connection& source, RegisterEditor& editor) {
  for (const Row row : source.query("SELECT registration_id FROM ibmsnap_overtaken")) {
    const auto found = editor.registrations().find(static_cast<int>(Fields(row).integer()));
    if (found != editor.registrations().end())
      editor.require_reload(
          found->second,
          "a foreign key or a temporary trigger changed a row amid that row's own write");
  }
  source.execute("DELETE FROM ibmsnap_overtaken");
}

void note_doubts(const Tallies::Doubted& doubted, RegisterEditor& editor) {
  for (const int id : doubted.refilled)
    editor.require_reload(editor.registrations().at(id), "its last column may have been replaced");
  const std::string reason =
      "rows came or went that its triggers did not see, as when REPLACE deletes by a unique index "
      "that they did not know";
  for (const int id : doubted.miscounted) {
    Registration& registration = editor.registrations().at(id);
    editor.note_gap(registration, reason);
    editor.require_reload(registration, reason);
  }
}

}  // namespace

std::string SqliteRegisterEngine::cd_type(const ColumnType& type) const {
  const std::string declaration = sqlite::declaration_of(type);
  return sqlite::affinity_of(declaration) + type.native.substr(declaration.size());
}

void end_unit(Connection& source, const std::optional<std::string>& origin) {
  source.execute(
      "INSERT INTO ibmsnap_seal SELECT coalesce(first_commitseq, commitseq), NULL, ? FROM "
      "ibmsnap_unit",
      {origin});
}

std::string TriggerCapture::pending_signals() const {
  return std::string("ibmsnap_signal WHERE signal_state = 'P'") +
         (program_ == Program::Apply
              ? " AND upper(trim(signal_type) || ' ' || trim(signal_subtype)) IS NOT 'CMD STOP'"
              : "");
}

bool TriggerCapture::has_work() {
  if (source_.query_flag("SELECT intentseq > 0 OR first_commitseq IS NULL OR commitseq > "
                         "max_commitseq + 1 OR EXISTS (SELECT 1 FROM " +
                         pending_signals() + ") FROM ibmsnap_unit, ibmsnap_restart"))
    return true;
  return tallies_.need_count(Tallies::Scope::Due) || have_tables_changed();
}

bool TriggerCapture::is_tail_sound() {
  return !source_.query_flag(
             "SELECT intentseq > 0 OR first_commitseq IS NULL OR EXISTS (SELECT 1 FROM "
             "ibmsnap_overtaken) FROM ibmsnap_unit") &&
         !have_tables_changed() && tallies_.agree();
}

Requests TriggerCapture::keep_up_quietly() {
  constexpr Duration kShortestInterval = std::chrono::seconds(5);
  const bool is_urgent =
      !is_tail_sound() ||
      source_.query_flag(fmt::format(
          "SELECT 1 FROM {} AND upper(trim(signal_type)) <> 'USER' LIMIT 1", pending_signals()));
  if (!is_urgent) {
    if (!next_publishing_.passed() || !has_work()) return {};
    if (!is_quiet(source_) &&
        publishing_is_due(source_).value_or(Timestamp::max()) > current_time())
      return {};
    next_publishing_ = Deadline(kShortestInterval);
  }
  return keep_up();
}

bool TriggerCapture::have_tables_changed() {
  const std::string version = catalogue_version(source_);
  if (version == checked_schema_) return false;
  const TriggerInspector inspector(source_);
  if (any_of(read_whole_register(source_), [&](const auto& entry) {
        return entry.second.state != RegistrationState::Stopped &&
               inspector.has_changed(entry.second);
      }))
    return true;
  checked_schema_ = version;
  return false;
}

void TriggerCapture::follow_tables(RegisterEditor& editor) {
  const Strings doubted = source_.query_column("SELECT registration_id FROM ibmsnap_overtaken");
  if (doubted.empty() && catalogue_version(source_) == checked_schema_) return;
  const auto has_lost_key = [&](const Registration& registration) {
    const auto table = contains(doubted, std::to_string(registration.id))
                           ? source_.describe_source(registration.source)
                           : std::nullopt;
    return table &&
           (table->identifying_key() == nullptr ? Strings() : table->identifying_key()->columns) !=
               registration.key();
  };
  const TriggerInspector before(source_);
  std::map<int, TableName> new_names;
  std::vector<std::pair<Registration*, Inspection>> changed;
  for (auto& [id, registration] : editor.registrations()) {
    if (registration.state != RegistrationState::Stopped &&
        (before.has_changed(registration) || has_lost_key(registration)))
      changed.emplace_back(&registration, before.inspect(registration));
  }
  for (auto& [registration, inspection] : changed) {
    const Registration old = *registration;
    drop_triggers(source_, *registration);
    try {
      editor.follow(*registration, inspection);
    } catch (const BrokenRegistration& broken) {
      editor.set_state(*registration, RegistrationState::Stopped, broken.what());
      continue;
    }
    if (!inspection.shape) continue;
    if (!inspection.unlogged_change && registration->columns.size() > old.columns.size())
      complete_recent_changes(source_, old, *registration, inspection.shape->name);
    create_triggers(source_, *registration, *inspection.shape);
    if (inspection.missed_changes) restart_tally(source_, registration->id);
    if (inspection.shape->name != registration->source)
      new_names[registration->id] = inspection.shape->name;
  }
  editor.rename(new_names);
  if (changed.empty()) return;
  tallies_.pass_own_ddl();
  const TriggerInspector after(source_);
  for (auto& [registration, inspection] : changed)
    registration->fingerprint = after.fingerprint(registration->source);
}

// The tables are as the register has them, since follow_tables() has run.
void TriggerCapture::follow_members(RegisterEditor& editor) {
  std::vector<Registration*> reshaped = editor.follow_members();
  std::erase_if(reshaped, std::not_fn(&Registration::holds_name));
  if (reshaped.empty()) return;
  for (const Registration* each : reshaped)
    create_triggers(source_, *each, source_.describe_source(each->source).value());
  tallies_.pass_own_ddl();
  const TriggerInspector after(source_);
  for (Registration* each : reshaped) each->fingerprint = after.fingerprint(each->source);
}

// Before any copy is taken of a table whose recording has just begun.
void TriggerCapture::start_tallies() {
  if (!tallies_.need_count(Tallies::Scope::Uncounted)) return;
  tallies_.count_ahead(Tallies::Scope::Uncounted);
  std::optional<Transaction> transaction;
  if (!source_.in_transaction()) transaction.emplace(source_);
  tallies_.settle(Tallies::Scope::Uncounted);
  if (transaction) transaction->commit();
}

void TriggerCapture::seal(const std::function<void(RegisterEditor&)>& more) {
  prepare();
  std::optional<Transaction> transaction;
  if (!source_.in_transaction()) transaction.emplace(source_);
  end_unit(source_);
  const Restart restart = read_restart(source_);
  const RowBatch unit = source_.query("SELECT commitseq - 1, unpublished FROM ibmsnap_unit");
  Fields fields(unit[0]);
  Registrations registrations = read_whole_register(source_);
  RegisterEditor editor(source_, engine_, registrations, fields.position());
  note_doubts(tallies_.settle(Tallies::Scope::Due), editor);
  follow_tables(editor);
  doubt_overtaken_tables(source_, editor);
  follow_members(editor);
  more(editor);

  if (editor.save()) raise_register_level(source_);

  const Timestamp now = current_time();
  source_.execute("UPDATE ibmsnap_unit SET commitseq = ?, first_commitseq = ?, unpublished = 0",
                  {editor.position().next(), editor.position().next()});
  const int64_t rows = fields.integer();
  publish_progress(source_, restart, editor.position(), now, rows * kBytesPerChange);
  ControlTables(source_).update("restart",
                                {{"max_commitseq", editor.position()},
                                 {"max_commit_time", now},
                                 {"curr_commit_time", now},
                                 {"read_time", now},
                                 {"total_rows", restart.total_rows + rows}},
                                {});
  if (!transaction) return;
  const std::string version = catalogue_version(source_);
  fault_point("capture-before-commit");
  transaction->commit();
  fault_point("capture-after-commit");
  checked_schema_ = version;
}

Requests TriggerCapture::keep_up() {
  Requests requests;
  if (!has_work()) return requests;
  seal([&](RegisterEditor& editor) {
    for (const Row row : source_.query(
             "SELECT signal_id, signal_lsn, signal_type, signal_subtype, signal_input_in FROM " +
             pending_signals() + " ORDER BY signal_id")) {
      Fields fields(row);
      const Signal signal = make_signal(fields.integer(), row[2], row[3], row[4]);
      const auto ended_unit = fields.optional(&Fields::position);
      SignalHandler(editor, requests)
          .obey(signal, ended_unit ? *ended_unit : editor.take_position());
    }
  });
  start_tallies();
  return requests;
}

void TriggerCapture::begin_anew() { seal(begin_epoch); }

}  // namespace synchpoint::capture
