#include "apply/commands/cli/commands.hpp"
#include "apply/commands/cli/flags.hpp"
#include "apply/commands/run/trace.hpp"
#include "apply/commands/status/formats.hpp"
#include "apply/commands/status/page.hpp"
#include "apply/replica/conflict_list.hpp"
#include "common/cli/status_command.hpp"
#include "common/status/json.hpp"
#include "common/status/units.hpp"

namespace synchpoint::apply {
namespace {

Strings status_formats() { return {"text", "json", "prometheus", "html"}; }

std::string spell(const TargetStatus& status, const History& history, StatusFormat format) {
  switch (format) {
    case StatusFormat::Text: return status_text(status);
    case StatusFormat::Json: return status_json(status);
    case StatusFormat::Prometheus: return status_metrics(status);
    case StatusFormat::Html: return status_page(status, history);
    case StatusFormat::Problems: break;
  }
  return spell_problems(status.problems);
}

ExitCode run_status(const Arguments& arguments) {
  const StatusFormat format = status_format(arguments, status_formats());
  const StatusRequest request{arguments.address("target"), arguments.optional_address("source"),
                              arguments.optional("qualifier"), arguments.optional("set"),
                              threshold_flags(arguments)};
  try {
    Target target(request.target);
    const TargetStatus status = read_status(target, request);
    const bool has_history = format == StatusFormat::Html;
    fmt::print("{}", spell(status, has_history ? read_history(target.store()) : History(), format));
    return status.problems.empty() ? ExitCode::Done : ExitCode::Failed;
  } catch (const Error& error) {
    if (is_for_monitors(format))
      fmt::print("{}",
                 spell({.label = request.target.label(), .problems = {error.what()}}, {}, format));
    throw;
  }
}

std::optional<double> apply_seconds(const Trace& trace) {
  if (!trace.to_cd_table || !trace.to_target) return std::nullopt;
  return std::round((*trace.to_target - *trace.to_cd_table) * 1000) / 1000;
}

Json trace_json(const Trace& trace) {
  return {{"set", trace.set_name},
          {"capture_seconds", json_of(trace.to_cd_table)},
          {"apply_seconds", json_of(apply_seconds(trace))},
          {"total_seconds", json_of(trace.to_target)}};
}

Strings trace_row(const Trace& trace) {
  return {trace.set_name, spell_seconds(trace.to_cd_table), spell_seconds(apply_seconds(trace)),
          spell_seconds(trace.to_target)};
}

ExitCode run_trace(const Arguments& arguments) {
  const bool as_json = wants_json(arguments);
  const std::vector<Trace> traces = trace(run_request(arguments));
  const Sheet sheet{{"Set", "Commit to CD table", "CD table to target", "Total"},
                    map_to(traces, trace_row)};
  fmt::print("{}", as_json ? to_text(Json(map_to(traces, trace_json)))
                           : std::string(trim(sheet.to_text())) + "\n");
  for (const Trace& each : traces) {
    if (each.to_target) continue;
    throw TryLater(
        "the tracer of set {} has not {} within --wait. 'synchpoint-apply status' tells "
        "why; if cron runs {}, give a --wait that reaches its next turn.",
        each.set_name, each.to_cd_table ? "reached the target" : "been captured",
        each.to_cd_table ? "Apply" : "Capture");
  }
  return ExitCode::Done;
}

ExitCode run_conflicts(const Arguments& arguments) {
  ConflictQuery query{.source = arguments.optional_address("source"),
                      .set = arguments.optional("set"),
                      .after = arguments.number("after", 0).value_or(0),
                      .as_json = wants_json(arguments),
                      .acknowledge = arguments.has("acknowledge")};
  // A flag outweighs the environment.
  if (arguments.has("target") || !arguments.has("source"))
    query.target = arguments.optional_address("target");
  if (!query.source && !query.target)
    throw UsageError(
        "give --source for all of a master's conflicts, or --target for one replica's");
  list_conflicts(query);
  return ExitCode::Done;
}

}  // namespace

Command status_command() {
  return {"status",
          "Show whether Capture and Apply run, how far behind each is, and what has failed",
          "--target URL [FLAGS]",
          "--target sqlite:shop.db --format html",
          false,
          with_status_flags({shared_flag("target"),
                             shared_flag("source"),
                             shared_flag("distribution"),
                             {"qualifier", "NAME", "only the sets of this qualifier"},
                             {"set", "NAME", "only this set"}},
                            status_formats()),
          run_status};
}

Command trace_command() {
  return {"trace",
          "Measure the delay from a commit at the source to the CD table and to the target",
          "--target URL [FLAGS]",
          "--target sqlite:shop.db",
          false,
          {shared_flag("target"),
           shared_flag("source"),
           shared_flag("distribution"),
           {"qualifier", "NAME", "only the sets of this qualifier"},
           {"set", "NAME", "only this set"},
           {"wait", "SECONDS", "how long to wait for the tracer (30)"},
           shared_flag("format")},
          run_trace};
}

Command conflicts_command() {
  return {"conflicts",
          "List the changes of replicas that met a conflict at their master",
          "(--source URL | --target URL) [FLAGS]",
          "--target sqlite:till.db",
          false,
          {{"source", "URL", "the master, for those of all its replicas"},
           {"target", "URL", "a replica, for only its own"},
           {"set", "NAME", "only those of this set"},
           {"after", "ID", "only those that came after this one"},
           {"acknowledge", "", "list the new ones, and let status stop reporting them"},
           shared_flag("format")},
          run_conflicts};
}

}  // namespace synchpoint::apply
