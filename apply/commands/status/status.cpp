#include "apply/commands/status/status.hpp"

#include "apply/commands/status/health.hpp"
#include "apply/mapping/mapping_update.hpp"
#include "apply/replica/conflict.hpp"
#include "apply/set/chosen_set.hpp"
#include "apply/store/kept_objects.hpp"
#include "common/control/left_out.hpp"
#include "common/engines/registry.hpp"
#include "common/status/units.hpp"

namespace synchpoint::apply {
namespace {

constexpr int kConflictsShown = 10;

class SourceWatch {
 public:
  SourceWatch(const StatusRequest& request, TargetStatus& status)
      : request_(request), status_(status) {}

  void watch(SetStatusReport& report) {
    const SubscriptionSet& set = report.set;
    if (!set.has_captured_member) return;
    attempt(set.source_address, set, [&] {
      const Address address = address_of_source(set, request_.source);
      if (!source_use(set).feed.empty()) return watch_feed(address, report);
      Known& source = known(address, set);
      if (source.status.id != set.source_id) {
        if (set.active)
          status_.problems.push_back(fmt::format(
              "{} is no longer the source of set {}. This tells what to do: {}", address.label(),
              set.name, set_command("run --once", status_.label, set.name)));
        return;
      }
      report.capture_lag = source.status.lag_seconds;
      report.capture_lag_is_bound = source.status.lag_is_bound();
      if (const auto* reader = find_reader(source, status_.id, set)) {
        report.expired = reader->expired;
        report.lag = lag_with_tail(source.source.store(), *reader, set.synchpoint);
      }
      if (set.has_replicas()) read_conflicts(*source.source.connection, report);
    });
    if (!set.has_replicas()) return;
    attempt(request_.target.label(), set, [&] {
      Known& replica = known(request_.target, set);
      if (const auto* reader = find_reader(replica, kMasterReader, set))
        report.upload_lag = lag_with_tail(*replica.source.connection, *reader, set.uploaded);
    });
  }

 private:
  struct Known {
    capture::Source source;
    capture::SourceStatus status;
    bool has_told_problems = false;
  };

  // A source that is down would cost a time-out for each of its sets.
  void attempt(const std::string& label, const SubscriptionSet& set,
               const std::function<void()>& ask) {
    if (contains(status_.unreachable, label)) return;
    try {
      ask();
    } catch (const Error& error) {
      if (!set.active) return;
      status_.unreachable.push_back(label);
      status_.problems.push_back(
          fmt::format("the source of set {} cannot be asked: {}", set.name, error.what()));
    }
  }

  Known& known(const Address& address, const SubscriptionSet& set) {
    auto found = known_.find(address.label());
    if (found == known_.end()) {
      capture::Source source = capture::open_source(address);
      capture::SourceStatus facts =
          capture::read_status(source, request_.thresholds, capture::Login::Applys);
      status_.sources.push_back(facts);
      found = known_.emplace(address.label(), Known{std::move(source), std::move(facts)}).first;
    }
    Known& source = found->second;
    if (set.active && !std::exchange(source.has_told_problems, true)) {
      for (const std::string& problem : source.status.problems)
        status_.problems.push_back(fmt::format("{}: {}", address.label(), problem));
    }
    return source;
  }

  static const capture::ReaderStatus* find_reader(const Known& source, const std::string& target_id,
                                                  const SubscriptionSet& set) {
    return find_by(
        source.status.readers,
        [&](auto& each) { return each.target_id == target_id && each.set_name == set.name; }, true);
  }

  // A CCD does not tell when it got a change, so this lag includes that of the tiers before it.
  static void watch_feed(const Address& address, SetStatusReport& report) {
    const Source source(report.set, address);
    const auto applied = report.set.synchpoint;
    if (!applied) return;
    const Position newest = source.control->progress().synchpoint;
    const auto first = newest > *applied
                           ? source.control->first_after(*applied, newest, Timestamp())
                           : std::nullopt;
    const auto time = first ? source.control->commit_time(*first) : std::nullopt;
    report.lag = time ? capture::ApplyLag{seconds_since(*time)} : capture::ApplyLag{0, 0};
  }

  void read_conflicts(Connection& master, SetStatusReport& report) const {
    const ControlTables control(master);
    const ControlTables::Assignments key{{"target_server", status_.id},
                                         {"set_name", report.set.name}};
    report.conflicts = Fields(control.select("conflicts", "count(*)", key)[0]).integer();
    report.rejected_units = count_rejected_units(master, status_.id, report.set.name);
    const RowBatch latest = control.select(
        "conflicts", "conflict_time, source_owner, source_table, row_key, conflict_type, outcome",
        key,
        fmt::format("ORDER BY replica_commitseq DESC, conflict_id DESC LIMIT {}", kConflictsShown));
    report.latest_conflicts = map_to(latest, [](Row row) {
      Fields fields(row);
      return ConflictNote{fields.time(), to_string(fields.table_name()), fields.text(),
                          fields.text(), fields.text()};
    });
  }

  const StatusRequest& request_;
  TargetStatus& status_;
  std::map<std::string, Known> known_;
};

// A replica is a source too.
void watch_for_lost_writes(const StatusRequest& request, TargetStatus& status) {
  Strings asked;
  const auto ask = [&](const Address& address) {
    if (contains(asked, address.label())) return;
    asked.push_back(address.label());
    capture::Source source = capture::open_source(address);
    for (const std::string& problem : source.engine->settings_that_lose_writes())
      status.problems.push_back(fmt::format("{}: {}", address.label(), problem));
  };
  for (const SetStatusReport& report : status.sets) {
    const SubscriptionSet& set = report.set;
    if (!set.active || !set.has_captured_member || !source_use(set).feed.empty()) continue;
    ask(address_of_source(set, request.source));
    if (set.has_replicas()) ask(request.target);
  }
}

// Fills in what only the sources of the status's sets can tell, asking each once.
void watch_sources(const StatusRequest& request, TargetStatus& status) {
  if (request.concern != Concern::Timeliness) return watch_for_lost_writes(request, status);
  SourceWatch watch(request, status);
  for (SetStatusReport& report : status.sets) watch.watch(report);
}

Strings what_waits(Target& target, const std::string& set_name) {
  Strings notes;
  for (const Member& member : target.control.members(set_name)) {
    for (const std::string& column : member.waiting_columns)
      notes.push_back(waiting_note(member.source, column));
  }
  for (const auto& [table, reason] : LeftOutRows::waiting_for(target.store(), set_name).read())
    notes.push_back(to_string(table) + ": " + reason);
  return notes;
}

std::vector<SetStatusReport> read_sets(Target& target, const StatusRequest& request) {
  std::vector<SetStatusReport> reports;
  const std::vector<SubscriptionSet> sets =
      request.set ? std::vector{target.control.require_set(*request.set)} : target.control.sets();
  const ControlTables control(target.store());
  const auto validations = latest_validations(target.store());
  for (const SubscriptionSet& set : sets) {
    if (request.qualifier.value_or(set.qualifier) != set.qualifier) continue;
    const RowBatch rows = control.query(
        "SELECT (SELECT count(*) FROM {subs_membr} m WHERE m.set_name = s.set_name), (SELECT "
        "count(*) FROM {subs_membr} m WHERE m.set_name = s.set_name AND member_state = 'P'), "
        "(SELECT count(*) FROM {subs_membr} m WHERE m.set_name = s.set_name AND member_state = 'D' "
        "AND chosen_by_rule = 'Y'), "
        "(SELECT count(*) FROM {skips} k WHERE k.set_name = s.set_name), "
        "last_error, last_error_time FROM {subs_set} s WHERE set_name = ? AND whos_on_first = 'S'",
        {set.name});
    if (rows.empty()) continue;
    Fields fields(rows[0]);
    SetStatusReport& report = reports.emplace_back(
        SetStatusReport{set, fields.integer(), fields.integer(), fields.integer(), fields.integer(),
                        LastError::read(fields)});
    report.waiting = what_waits(target, set.name);
    if (set.whole_schema) report.drift = read_drift(target.store(), set.name);
    if (validations.contains(set.name)) report.validation = validations.at(set.name);
  }
  if (reports.empty() && request.qualifier) {
    throw UsageError("{} has no such set with the qualifier {}. Leave out --qualifier to see all.",
                     request.target.label(), *request.qualifier);
  }
  return reports;
}

Presence read_presence(Target& target, const std::string& qualifier, const TargetStatus& status) {
  Connection& connection = target.store();
  const bool holds_lock = connection.try_lock(qualifier_lock(qualifier)) == nullptr;
  const RowBatch rows =
      ControlTables(connection)
          .select("applyrun", "run_mode, run_place, report_time", {{"apply_qual", qualifier}});
  Presence presence{holds_lock ? Presence::State::Running : Presence::State::NeverRun};
  if (!rows.empty()) {
    Fields fields(rows[0]);
    presence = Presence::judge(fields, holds_lock, status.thresholds.silence);
  }
  const auto has_set = [&](auto is_such) {
    return any_of(status.sets, [&](const SetStatusReport& report) {
      return report.set.qualifier == qualifier && report.set.active && is_such(report.set);
    });
  };
  // Where only one can write, a refresh keeps the daemon from reporting.
  if (holds_lock && target.session.has_one_writer() &&
      has_set([](auto& set) { return set.has_unloaded_member; }))
    presence.state = Presence::State::Running;
  if (!holds_lock && !has_set([](auto& /*set*/) { return true; }))
    presence.state = Presence::State::NotNeeded;
  return presence;
}

void read_qualifiers(Target& target, TargetStatus& status) {
  for (const SetStatusReport& report : status.sets) {
    const std::string& name = report.set.qualifier;
    if (find_by(status.qualifiers, &QualifierStatus::name, name) != nullptr) continue;
    status.qualifiers.push_back({name, read_presence(target, name, status)});
  }
}

}  // namespace

std::string_view SetStatusReport::state() const {
  if (!set.active) return "paused";
  if (set.status == SetStatus::Failed) return "failed";
  if (expired) return "expired";
  if (is_unhealthy) return "unhealthy";
  return set.has_unloaded_member ? "loading" : "ok";
}

TargetStatus read_status(Target& target, const StatusRequest& request) {
  target.require_control_tables();
  TargetStatus status{request.target.label(), target.control.target_id()};
  const RowBatch limits =
      ControlTables(target.store()).select("applyparms", "max_lag, max_silence", {});
  if (limits.empty()) throw Failure("ibmsnap_applyparms is empty. The next run restores its row.");
  Fields fields(limits[0]);
  status.thresholds = request.thresholds.over(fields);
  status.sets = read_sets(target, request);
  watch_sources(request, status);
  if (request.concern == Concern::Timeliness) read_qualifiers(target, status);
  judge_health(target, request, status);
  return status;
}

}  // namespace synchpoint::apply
