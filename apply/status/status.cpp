#include "apply/status/status.hpp"

#include "apply/housekeeping/quiet_target.hpp"
#include "apply/status/health.hpp"
#include "apply/status/source_watch.hpp"

namespace synchpoint::apply {
namespace {

std::vector<SetStatusReport> read_sets(Target& target, const StatusRequest& request) {
  std::vector<SetStatusReport> reports;
  const std::vector<SubscriptionSet> sets =
      request.set ? std::vector{target.control.require_set(*request.set)} : target.control.sets();
  const ControlTables control(*target.connection);
  const auto validations = latest_validations(*target.connection);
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
    if (validations.contains(set.name)) report.validation = validations.at(set.name);
  }
  if (reports.empty() && request.qualifier) {
    throw UsageError("{} has no such set with the qualifier {}. Leave out --qualifier to see all.",
                     request.target.label(), *request.qualifier);
  }
  return reports;
}

Presence read_presence(Target& target, const std::string& qualifier, const TargetStatus& status) {
  Connection& connection = *target.connection;
  const bool holds_lock =
      connection.dialect().try_lock(connection, qualifier_lock(qualifier)) == nullptr;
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
  if (holds_lock && target.engine->has_one_writer() &&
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
      ControlTables(*target.connection).select("applyparms", "max_lag, max_silence", {});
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
