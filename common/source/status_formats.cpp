#include "common/source/status_formats.hpp"

#include "common/base/ranges.hpp"
#include "common/base/text.hpp"
#include "common/status/json.hpp"
#include "common/status/units.hpp"

namespace synchpoint::capture {
namespace {

Strings source_row(const SourceStatus& source) {
  const LogBacklog& backlog = source.backlog;
  return {source.label,
          std::string(source.capture.name()),
          spell_age(source.capture.reported),
          (source.lag_is_bound() ? "up to " : "") + spell_seconds(source.lag_seconds),
          backlog.rows ? count_of(*backlog.rows, "row") : spell_bytes(backlog.bytes),
          spell_bytes(backlog.held_bytes),
          spell_count(source.tables)};
}

Json to_json(const ReaderStatus& reader, const SourceStatus& source) {
  return {{"target", reader.target_label},
          {"target_id", reader.target_id},
          {"qualifier", reader.qualifier},
          {"set", reader.set_name},
          {"state", reader.state()},
          {"synchpoint", json_of(reader.synchpoint)},
          {"reported", json_of(reader.reported)},
          {"lag_seconds", reader.lag.seconds},
          {"lag_rows", json_of(reader.lag.rows)},
          {"holds_up_pruning", &reader == source.slowest_reader()}};
}

}  // namespace

Sheet source_sheet(const std::vector<SourceStatus>& sources) {
  return {{"Source", "Capture", "Reported", "Lag", "Unread", "Slot holds", "Tables"},
          map_to(sources, source_row)};
}

Sheet reader_sheet(const SourceStatus& source) {
  return {{"Target", "Set", "State", "Reported", "Lag", "Rows"},
          map_to(source.readers, [](const ReaderStatus& reader) {
            return Strings{reader.target_label,
                           reader.set_name,
                           std::string(reader.state()),
                           spell_age(reader.reported),
                           spell_seconds(reader.lag.seconds),
                           spell_count(reader.lag.rows)};
          })};
}

Strings source_notes(const SourceStatus& source) {
  Strings notes;
  if (source.distribution)
    notes.push_back(
        fmt::format("the changes of {} are kept in {}", source.label, *source.distribution));
  if (const auto& outlook = source.failover) {
    notes.push_back(fmt::format("a failover {} be survived: {}",
                                !outlook->is_survived   ? "may or may not"
                                : *outlook->is_survived ? "would"
                                                        : "would not",
                                outlook->reason));
  }
  if (const ReaderStatus* slowest = source.slowest_reader()) {
    notes.push_back(fmt::format(
        "pruning waits for set {} of {}{}", slowest->set_name, slowest->target_label,
        slowest->holds_after < slowest->synchpoint ? ", which has a parked history" : ""));
  }
  if (const auto& error = source.last_error)
    notes.push_back(
        fmt::format("Capture last failed {}: {}", spell_age(error->time), error->cause()));
  return notes;
}

Strings reader_notes(const SourceStatus& source) {
  Strings notes;
  for (const ReaderStatus& reader : source.readers) {
    if (!reader.failed) continue;
    notes.push_back(fmt::format(
        "set {} of {} failed {}. This tells why: synchpoint-apply status --target {} --set {}",
        reader.set_name, reader.target_label, spell_age(reader.failed),
        shell_word(reader.target_label), shell_word(reader.set_name)));
  }
  return notes;
}

Json to_json(const SourceStatus& source) {
  return {
      {"source", source.label},
      {"distribution", json_of(source.distribution)},
      {"healthy", source.all_problems().empty()},
      {"problems", source.all_problems()},
      {"capture", json_of(source.capture)},
      {"lag_seconds", json_of(source.lag_seconds)},
      {"lag_is_exact", source.backlog.was_searched},
      {"unread_bytes", json_of(source.backlog.bytes)},
      {"unread_rows", json_of(source.backlog.rows)},
      {"held_bytes", json_of(source.backlog.held_bytes)},
      {"tables", source.tables},
      {"failover", source.failover ? Json{{"is_survived", json_of(source.failover->is_survived)},
                                          {"reason", source.failover->reason}}
                                   : Json()},
      {"last_error", json_of(source.last_error)},
      {"readers",
       map_to(source.readers, [&](const ReaderStatus& each) { return to_json(each, source); })}};
}

void add_health_metric(const std::string& source, bool is_healthy, Metrics& metrics) {
  metrics.add("capture_healthy", "Whether status finds no problem at the source.",
              {{"source", source}}, is_healthy);
}

void add_source_metrics(const SourceStatus& source, Metrics& metrics) {
  const Metrics::Labels labels{{"source", source.label}};
  const LogBacklog& backlog = source.backlog;
  add_health_metric(source.label, source.all_problems().empty(), metrics);
  metrics.add("capture_up", "Whether Capture runs, or has lately.", labels, source.capture.is_up());
  if (source.capture.reported) {
    metrics.add("capture_silence_seconds", "The time since Capture reported.", labels,
                seconds_since(*source.capture.reported));
  }
  metrics.add("capture_lag_seconds", "The age of the first change that Capture has not read.",
              labels, source.lag_seconds);
  metrics.add("capture_lag_is_exact", "If not, that lag is an upper bound.", labels,
              backlog.was_searched);
  metrics.add("capture_unread_bytes", "The log after Capture's place.", labels, backlog.bytes);
  metrics.add("capture_unread_rows", "The changes that triggers have stored, and Apply not seen.",
              labels, backlog.rows);
  metrics.add("capture_held_bytes", "The log that the slot keeps.", labels, backlog.held_bytes);
  metrics.add("capture_survives_failover", "Whether a failover now would leave no gap.", labels,
              source.failover ? source.failover->is_survived : std::nullopt);
}

void add_reader_metrics(const SourceStatus& source, Metrics& metrics) {
  for (const ReaderStatus& reader : source.readers) {
    const Metrics::Labels labels{{"source", source.label},
                                 {"target", reader.target_label},
                                 {"target_id", reader.target_id},
                                 {"set", reader.set_name}};
    metrics.add("reader_lag_seconds", "How long captured changes have waited for the set.", labels,
                reader.lag.seconds);
    metrics.add("reader_lag_rows", "The rows captured since the set's position.", labels,
                reader.lag.rows);
    metrics.add("reader_expired", "Whether the set has expired.", labels, reader.expired);
    metrics.add("reader_failed", "Whether the set has reported a failure.", labels,
                reader.failed.has_value());
    metrics.add("reader_holds_up_pruning", "Whether the set needs the oldest CD rows.", labels,
                &reader == source.slowest_reader());
  }
}

}  // namespace synchpoint::capture
