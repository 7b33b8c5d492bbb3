#include "capture/commands/status.hpp"

#include "common/cli/common_flags.hpp"
#include "common/cli/status_command.hpp"
#include "common/engines/registry.hpp"
#include "common/source/status_formats.hpp"
#include "common/status/json.hpp"
#include "common/status/units.hpp"

namespace synchpoint::capture {
namespace {

Strings formats() { return {"text", "json", "prometheus"}; }

// The source knows no set's schedule, nor which targets are meant to be offline.
void judge_readers(SourceStatus& status, int64_t max_seconds) {
  for (const ReaderStatus& reader : status.readers) {
    if (reader.lag.seconds <= static_cast<double>(max_seconds)) continue;
    status.problems.push_back(fmt::format(
        "set {} of {} is {} behind Capture. This tells why: synchpoint-apply status --target {}",
        reader.set_name, reader.target_label, spell_seconds(reader.lag.seconds),
        shell_word(reader.target_label)));
  }
}

std::string spell(const SourceStatus& status, StatusFormat format) {
  if (format == StatusFormat::Problems) return spell_problems(status.all_problems());
  if (format == StatusFormat::Json) return to_text(to_json(status));
  if (format == StatusFormat::Text) {
    Strings notes = source_notes(status);
    for (std::string& note : reader_notes(status)) notes.push_back(std::move(note));
    return source_sheet({status}).to_text() + reader_sheet(status).to_text() +
           spell_verdict(notes, status.all_problems());
  }
  Metrics metrics;
  add_source_metrics(status, metrics);
  add_reader_metrics(status, metrics);
  return metrics.to_text();
}

std::string spell_failure(const Address& source, const Error& error, StatusFormat format) {
  if (format == StatusFormat::Json)
    return to_text(
        {{"source", source.label()}, {"healthy", false}, {"problems", Strings{error.what()}}});
  Metrics metrics;
  add_health_metric(source.label(), false, metrics);
  return metrics.to_text();
}

ExitCode run_status(const Arguments& arguments) {
  const StatusFormat format = status_format(arguments, formats());
  const ThresholdFlags thresholds = threshold_flags(arguments);
  const auto max_apply_lag = arguments.number("max-apply-lag", 0);
  const Address address = arguments.address("source");
  try {
    Source source = open_source(address);
    SourceStatus status = read_status(source, thresholds);
    if (max_apply_lag) judge_readers(status, *max_apply_lag);
    fmt::print("{}", spell(status, format));
    return status.all_problems().empty() ? ExitCode::Done : ExitCode::Failed;
  } catch (const Error& error) {
    if (is_for_monitors(format)) fmt::print("{}", spell_failure(address, error, format));
    throw;
  }
}

}  // namespace

Command status_command() {
  return {
      "status",
      "Show whether Capture runs, how far behind it is, and which sets read the source",
      "--source URL [FLAGS]",
      "--source postgresql://dba@db1/shop --format json",
      false,
      with_status_flags({{"source", "URL", "the source database (or SYNCHPOINT_SOURCE)"},
                         distribution_flag(),
                         {"max-apply-lag", "SECONDS", "count a set that lags longer as a problem"}},
                        formats()),
      run_status};
}

}  // namespace synchpoint::capture
