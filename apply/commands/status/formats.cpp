#include "apply/commands/status/formats.hpp"

#include "common/cli/status_command.hpp"
#include "common/source/status_formats.hpp"
#include "common/status/json.hpp"
#include "common/status/units.hpp"

namespace synchpoint::apply {
namespace {

using OptionalLag = std::optional<capture::ApplyLag>;

std::optional<double> seconds_of(const OptionalLag& lag) {
  return lag ? std::optional(lag->seconds) : std::nullopt;
}

std::optional<int64_t> rows_of(const OptionalLag& lag) { return lag ? lag->rows : std::nullopt; }

Json validation_json(const std::optional<Validation>& validation) {
  if (!validation) return nullptr;
  return {{"time", json_of(validation->time)},
          {"outcome", validation->outcome},
          {"rows_compared", validation->rows_compared},
          {"rows_different", validation->rows_different}};
}

Json set_json(const SetStatusReport& report) {
  const SubscriptionSet& set = report.set;
  return {{"set", set.name},
          {"qualifier", set.qualifier},
          {"source", set.source_address},
          {"distribution", json_of(set.distribution_address)},
          {"state", report.state()},
          {"problems", report.problems},
          {"members", report.members},
          {"parked", report.parked},
          {"waiting", report.waiting},
          {"drift", report.drift},
          {"skipped_changes", report.skipped},
          {"synchpoint", json_of(set.synchpoint)},
          {"synchtime", json_of(set.synchtime)},
          {"capture_lag_seconds", json_of(report.capture_lag)},
          {"lag_seconds", json_of(seconds_of(report.lag))},
          {"lag_rows", json_of(rows_of(report.lag))},
          {"upload_lag_seconds", json_of(seconds_of(report.upload_lag))},
          {"upload_lag_rows", json_of(rows_of(report.upload_lag))},
          {"conflicts", json_of(report.conflicts)},
          {"rejected_units", report.rejected_units},
          {"last_error", json_of(report.last_error)},
          {"last_validation", validation_json(report.validation)}};
}

void add_set_metrics(const TargetStatus& status, const SetStatusReport& report, Metrics& metrics) {
  const Metrics::Labels labels{{"target", status.label}, {"set", report.set.name}};
  const auto add = [&](const char* name, const char* help, std::optional<double> value) {
    metrics.add(name, help, labels, value);
  };
  add("set_problems", "The problems that status finds with the set.",
      static_cast<double>(report.problems.size()));
  add("set_failed", "Whether the set's last cycle failed.", report.state() == "failed");
  add("set_paused", "Whether the set is deactivated.", !report.set.active);
  add("set_loading", "Whether a member waits for its refresh.", report.set.has_unloaded_member);
  add("set_parked_members", "The members that are parked.", report.parked);
  add("set_skipped_changes", "The skipped changes that are on record.", report.skipped);
  add("set_lag_seconds", "How long captured changes have waited for the set.",
      seconds_of(report.lag));
  add("set_lag_rows", "The rows captured since the set's position.", rows_of(report.lag));
  add("set_upload_lag_seconds", "How long a replica's captured changes have waited.",
      seconds_of(report.upload_lag));
  add("set_conflicts", "The conflicts that the master keeps for the set.", report.conflicts);
  if (const auto& validation = report.validation; validation && validation->outcome != "failed") {
    add("set_different_rows", "The differences that the last validation left.",
        validation->outcome == "repaired" ? 0 : validation->rows_different);
  }
}

}  // namespace

Strings set_notes(const SetStatusReport& report) {
  Strings notes;
  const std::string& name = report.set.name;
  if (report.last_error && report.state() != "failed") {
    notes.push_back(fmt::format("set {} last failed {}: {}", name,
                                spell_age(report.last_error->time), report.last_error->cause()));
  }
  if (!report.set.active)
    notes.push_back(fmt::format("set {} is paused, and takes no changes", name));
  for (const std::string& note : report.waiting)
    notes.push_back(fmt::format("set {}: {}", name, note));
  for (const std::string& line : report.drift)
    notes.push_back(fmt::format("set {}: drift: {}", name, line));
  if (report.parked > 0) {
    notes.push_back(fmt::format("set {} does not feed its {} until 'synchpoint-apply resume'", name,
                                count_of(report.parked, "parked table")));
  }
  if (report.dropped > 0) {
    notes.push_back(fmt::format("set {} keeps {} that the source has dropped", name,
                                count_of(report.dropped, "table")));
  }
  if (report.skipped > 0) {
    notes.push_back(fmt::format("set {} lacks {}, which ibmsnap_skips has", name,
                                count_of(report.skipped, "skipped change")));
  }
  if (const auto& validation = report.validation; validation && validation->outcome == "failed") {
    notes.push_back(fmt::format("set {} could not be validated {}: {}", name,
                                spell_age(validation->time), validation->description.value_or("")));
  } else if (validation) {
    notes.push_back(fmt::format(
        "set {} was validated {}: {}{}", name, spell_age(validation->time), validation->outcome,
        validation->description ? " (" + *validation->description + ")" : ""));
  }
  if (rows_of(report.upload_lag) > 0) {
    notes.push_back(fmt::format("set {} has had changes to upload for {}", name,
                                spell_seconds(seconds_of(report.upload_lag))));
  }
  if (report.conflicts > 0) {
    notes.push_back(fmt::format("set {} has had {}; 'synchpoint-apply conflicts' lists them", name,
                                count_of(report.conflicts.value_or(0), "conflict")));
  }
  return notes;
}

Sheet qualifier_sheet(const TargetStatus& status) {
  return {{"Target", "Qualifier", "Apply", "Reported", "From"},
          map_to(status.qualifiers, [&status](const QualifierStatus& qualifier) {
            const Presence& apply = qualifier.apply;
            return Strings{status.label, qualifier.name, std::string(apply.name()),
                           spell_age(apply.reported), apply.place.value_or("-")};
          })};
}

Sheet set_sheet(const TargetStatus& status) {
  return {{"Set", "Qualifier", "State", "Tables", "Capture lag", "Apply lag", "Rows", "Source"},
          map_to(status.sets, [](const SetStatusReport& report) {
            return Strings{
                report.set.name,
                report.set.qualifier,
                std::string(report.state()),
                spell_count(report.members) +
                    (report.parked > 0 ? fmt::format(" ({} parked)", report.parked) : ""),
                (report.capture_lag_is_bound ? "up to " : "") + spell_seconds(report.capture_lag),
                spell_seconds(seconds_of(report.lag)),
                spell_count(rows_of(report.lag)),
                report.set.source_address};
          })};
}

std::string status_text(const TargetStatus& status) {
  Strings notes = status.sets.empty() ? Strings{status.label + " has no set"} : Strings();
  const auto add = [&notes](const Strings& more) {
    notes.insert(notes.end(), more.begin(), more.end());
  };
  for (const capture::SourceStatus& source : status.sources) add(source_notes(source));
  for (const SetStatusReport& report : status.sets) add(set_notes(report));
  return capture::source_sheet(status.sources).to_text() + qualifier_sheet(status).to_text() +
         set_sheet(status).to_text() + spell_verdict(notes, status.problems);
}

std::string status_json(const TargetStatus& status) {
  return to_text(
      {{"target", status.label},
       {"target_id", status.id},
       {"healthy", status.problems.empty()},
       {"problems", status.problems},
       {"qualifiers", map_to(status.qualifiers,
                             [](const QualifierStatus& each) -> Json {
                               return {{"qualifier", each.name}, {"apply", json_of(each.apply)}};
                             })},
       {"sets", map_to(status.sets, set_json)},
       {"sources", map_to(status.sources, [](auto& each) { return capture::to_json(each); })}});
}

std::string status_metrics(const TargetStatus& status) {
  Metrics metrics;
  metrics.add("apply_healthy", "Whether status finds no problem at the target or its sources.",
              {{"target", status.label}}, status.problems.empty());
  for (const auto& [name, apply] : status.qualifiers) {
    const Metrics::Labels labels{{"target", status.label}, {"qualifier", name}};
    metrics.add("apply_up", "Whether Apply runs, or has lately.", labels, apply.is_up());
    if (!apply.reported) continue;
    metrics.add("apply_silence_seconds", "The time since Apply reported.", labels,
                seconds_since(*apply.reported));
  }
  for (const SetStatusReport& report : status.sets) add_set_metrics(status, report, metrics);
  for (const capture::SourceStatus& source : status.sources) add_source_metrics(source, metrics);
  for (const std::string& source : status.unreachable) {
    if (find_by(status.sources, &capture::SourceStatus::label, source) == nullptr)
      capture::add_health_metric(source, false, metrics);
  }
  return metrics.to_text();
}

}  // namespace synchpoint::apply
