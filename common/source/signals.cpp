#include "common/source/signals.hpp"

#include <limits>

#include "common/base/ranges.hpp"
#include "common/base/table_finder.hpp"
#include "common/control/control_tables.hpp"
#include "common/source/restart.hpp"

namespace synchpoint::capture {

Signal make_signal(int64_t id, Field type, Field subtype, Field input, Field login) {
  Signal signal{id, to_upper(trim(type.value_or("ACTOR"))), to_upper(trim(subtype.value_or(""))),
                std::string(trim(input.value_or(""))), std::optional<std::string>(login)};
  // The default, and so all that a login can send which may insert only signal_input_in.
  if (signal.type == "ACTOR") signal.subtype = std::exchange(signal.type, "USER");
  return signal;
}

std::vector<Signal> pending_signals(Connection& store) {
  return map_to(ControlTables(store).query(
                    "SELECT signal_id, signal_type, signal_subtype, signal_input_in FROM {signal} "
                    "WHERE signal_state = 'P' ORDER BY signal_id"),
                [](Row row) { return make_signal(Fields(row).integer(), row[1], row[2], row[3]); });
}

void complete_signal(Connection& source, int64_t signal_id) {
  ControlTables(source).update("signal", {{"signal_state", 'C'}}, {{"signal_id", signal_id}});
}

void SignalHandler::obey(const Signal& signal, Position position,
                         std::optional<int64_t> transaction_id) {
  const auto record = [&](State state) {
    return ControlTables(source_).update(
        "signal", {{"signal_state", static_cast<char>(state)}, {"signal_lsn", position}},
        {{"signal_id", signal.id}});
  };
  if (record(State::Received) == 0 && transaction_id) {
    editor_.engine().await_visible(*transaction_id);
    record(State::Received);
  }
  State state = State::Failed;
  try {
    state = act(signal, position);
  } catch (const UsageError& error) {
    trace(source_, log::Level::Warning,
          fmt::format("signal {} ({} {}) failed: {}", signal.id, signal.type, signal.subtype,
                      error.what()));
  }
  if (state != State::Received) record(state);
}

SignalHandler::State SignalHandler::act(const Signal& signal, Position position) {
  if (signal.type == "USER") {
    // Apply's --catch-up sends this ahead of its tracer.
    requests_.follow_rules = requests_.follow_rules || signal.subtype == "RULES";
    if (signal.subtype != "ACTOR") return State::Received;
    if (source_.is_remote_store())
      throw UsageError("an actor is named within its transaction at the source, and not here");
    if (signal.input.empty()) throw UsageError("signal_input_in must hold a name");
    actor_ = {signal.input, signal.login};
    return State::Complete;
  }
  if (signal.type != "CMD") throw UsageError("signal_type must be CMD or USER");
  if (signal.subtype == "STOP") {
    requests_.stop = true;
    return State::Received;
  }
  if (signal.subtype == "PRUNE") {
    requests_.prunes.push_back(signal.id);
    return State::Received;
  }
  if (signal.subtype == "CAPSTART") {
    start(signal.input, position);
    requests_.follow_members = true;
  } else if (signal.subtype == "CAPSTOP") {
    stop(signal.input);
  } else if (signal.subtype == "REINIT") {
    requests_.reinit = true;
  } else if (signal.subtype == "ROWS") {
    requests_.follow_members = true;
  } else if (signal.subtype == "UPDANY") {
    if (signal.input.empty())
      throw UsageError("signal_input_in must hold a target's id and a set's name");
  } else {
    const Strings known{"CAPSTART", "CAPSTOP", "STOP", "REINIT", "PRUNE", "ROWS", "UPDANY"};
    throw UsageError("signal_subtype must be one of {}.{}", join(known, ", "),
                     suggestion(signal.subtype, known));
  }
  return State::Complete;
}

Registration& SignalHandler::registration_named(const std::string& typed) {
  if (typed.empty()) throw UsageError("signal_input_in must name a registered table");
  Registrations& all = editor_.registrations();
  const TableName name = TableFinder(source_names(all), editor_.engine().search_path())
                             .require(typed, "registered table", "Write it as owner.table.");
  return all.at(find_registration(all, name)->id);
}

void SignalHandler::start(const std::string& input, Position position) {
  const ControlTables control(source_);
  const auto map_id = parse_integer(input);
  RowBatch member;
  if (map_id) {
    if (std::abs(*map_id / 2) < std::numeric_limits<int32_t>::max() / 2) {
      member = control.select("pruncntl", "source_owner, source_table, target_server, set_name",
                              {{"map_id", *map_id}});
    }
    if (member.empty()) throw UsageError("ibmsnap_pruncntl has no map_id {}", input);
  }
  Registration& registration =
      registration_named(map_id ? to_string(Fields(member[0]).table_name()) : input);
  if (registration.state == RegistrationState::Inactive) {
    editor_.require_reload(registration, "its capture was stopped and started again");
    registration.gap_synchpoint = position;
    registration.gap_reason = registration.cd_old_synchpoint ? "its capture was stopped by CAPSTOP"
                                                             : "it was registered anew";
    registration.state = RegistrationState::Active;
    registration.state_info.reset();
    registration.writer_horizon = editor_.engine().writer_horizon();
    editor_.note_changed(registration);
    if (!registration.cd_old_synchpoint) registration.cd_old_synchpoint = position.previous();
    control.execute(
        "UPDATE {register} SET cd_old_synchpoint = ? "
        "WHERE registration_id = ? AND cd_old_synchpoint IS NULL",
        {position.previous(), registration.id});
    trace(source_, log::Level::Info, "capturing " + to_string(registration.source));
  } else if (registration.state != RegistrationState::Active) {
    throw UsageError("{}: {}", to_string(registration.source),
                     registration.state_info.value_or(""));
  }
  if (!map_id) return;
  // A set that reads a replica needs the master's changes too.
  if (!registration.recapture && member[0][2] != kMasterReader) {
    registration.recapture = true;
    control.update("register", {{"recapture", true}}, {{"registration_id", registration.id}});
  }
  // A repeated signal must not move the start of a member that has one.
  control.execute(
      "UPDATE {pruncntl} SET synchpoint = ?, synchtime = ? WHERE map_id = ? AND synchpoint IS NULL",
      {position, current_time(), *map_id});
  control.execute(
      "UPDATE {prune_set} SET synchpoint = ? "
      "WHERE target_server = ? AND set_name = ? AND synchpoint IS NULL",
      {position.previous(), member[0][2], member[0][3]});
}

void SignalHandler::stop(const std::string& input) {
  Registration& registration = registration_named(input);
  if (registration.state != RegistrationState::Active) return;
  registration.state = RegistrationState::Inactive;
  registration.state_info = "stopped by a CAPSTOP signal";
  editor_.note_changed(registration);
  // A history keeps its start, by which it knows that it has a gap.
  ControlTables(source_).execute(
      "UPDATE {pruncntl} SET synchpoint = NULL, synchtime = NULL "
      "WHERE source_owner = ? AND source_table = ? AND kept_synchpoint IS NULL",
      {registration.source.schema, registration.source.table});
  trace(source_, log::Level::Info, "stopped capturing " + to_string(registration.source));
}

void begin_epoch(RegisterEditor& editor) {
  const ControlTables control(editor.source());
  for (auto& [id, registration] : editor.registrations())
    editor.note_gap(registration, "Capture was cold started");
  const Position position = editor.take_position();
  Requests moot;
  SignalHandler handler(editor, moot);
  // These were sent before the new log begins, so it will never show them.
  for (const Signal& signal : pending_signals(editor.source())) handler.obey(signal, position);
  for (const int64_t id : moot.prunes) complete_signal(editor.source(), id);
  // As if every member had sent its CAPSTART anew. A history keeps its start, and so sees its gap.
  control.execute("UPDATE {pruncntl} SET synchpoint = NULL WHERE kept_synchpoint IS NULL");
  for (const Row member : control.query(
           "SELECT m.map_id FROM {pruncntl} m JOIN {register} r ON r.source_owner = m.source_owner "
           "AND r.source_table = m.source_table WHERE r.state IN ('A', 'I') AND r.source_structure "
           "= 1")) {
    handler.obey(make_signal(0, "CMD", "CAPSTART", member[0]), position);
  }
  control.update("restart", {{"epoch", random_token()}}, {});
  trace(editor.source(), log::Level::Warning, "cold start: every target will be refreshed");
}

}  // namespace synchpoint::capture
