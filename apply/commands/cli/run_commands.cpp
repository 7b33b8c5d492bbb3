#include "apply/commands/cli/commands.hpp"
#include "apply/commands/cli/flags.hpp"
#include "apply/commands/finish/finish.hpp"
#include "apply/commands/sets/refresh_request.hpp"
#include "apply/commands/status/health.hpp"
#include "apply/commands/validate/record.hpp"
#include "apply/commands/validate/schedule.hpp"
#include "apply/commands/validate/validation.hpp"

namespace synchpoint::apply {
namespace {

ExitCode run_sets(const Arguments& arguments) {
  if (arguments.has("once")) {
    return run_once(run_request(arguments),
                    arguments.has("catch-up") ? Goal::Committed : Goal::Captured);
  }
  if (arguments.has("catch-up")) throw UsageError("--catch-up needs --once");
  run_daemon(run_request(arguments));
  return ExitCode::Done;
}

RefreshRequest refresh_request(const Arguments& arguments) {
  const std::string typed = arguments.optional("mode").value_or("standard");
  const auto mode = parse_refresh_mode(typed);
  if (!mode)
    throw UsageError("--mode is one of {}.{}", join(refresh_mode_names(), ", "),
                     suggestion(typed, refresh_mode_names()));
  if (arguments.has("source-where") != arguments.has("target-where")) {
    throw UsageError(
        "give both --source-where and --target-where, which name the same rows in each side's SQL");
  }
  refuse_together(arguments, "source-where", "same-subset");
  RefreshRequest request{
      .mode = *mode, .same_subset = arguments.has("same-subset"), .wait = wait_of(arguments)};
  if (arguments.has("source-where"))
    request.subset = {arguments.required("source-where"), arguments.required("target-where")};
  return request;
}

ExitCode run_refresh(const Arguments& arguments) {
  const RunRequest run = run_request(arguments);
  const SetChoice choice = set_choice(arguments);
  const RefreshRequest request = refresh_request(arguments);
  const std::vector<TableName> targets = order_refresh(choice, request);
  if (arguments.has("later")) {
    fmt::print("set {}: flagged for a refresh\n", choice.set);
    return ExitCode::Done;
  }
  const bool only_logs = request.mode == RefreshMode::LogOnly;
  const ExitCode ran = run_once(run, only_logs ? Goal::Logged : Goal::Refreshed);
  if (ran != ExitCode::Done) return ran;
  const RefreshResults results = read_refresh_results(choice, targets);
  const char* done = only_logs ? "compared" : "refreshed";
  fmt::print("{}set {}: {}\n", results.text, choice.set,
             results.as_ordered ? done : "not refreshed as ordered");
  return results.as_ordered ? ExitCode::Done : ExitCode::Failed;
}

ExitCode repair(const RunRequest& run, const SetChoice& choice, Report& report, bool tell) {
  const std::vector<Repair> repairs = report.repairs();
  order_repair(choice, repairs);
  const ExitCode ran = run_once(run, Goal::Refreshed);
  if (ran != ExitCode::Done) return ran;
  const RefreshResults results = read_refresh_results(choice, map_to(repairs, &Repair::target));
  report.repaired = results.as_ordered && !any_of(report.tables, &TableReport::is_beyond_repair);
  if (tell)
    fmt::print("{}set {}: {}\n", results.text, choice.set,
               report.repaired ? "repaired" : "differences are left");
  return report.exit_code();
}

ExitCode run_validate(const Arguments& arguments) {
  const RunRequest run = run_request(arguments);
  const SetChoice choice = set_choice(arguments);
  const bool as_json = wants_json(arguments);
  if (const auto minutes = arguments.number("every", 0)) {
    refuse_together(arguments, "every", "format");
    if (!choice.tables.empty()) throw UsageError("--every is for a whole set, so name no table");
    schedule_validation(choice, *minutes, arguments.has("repair"));
    return ExitCode::Done;
  }

  Report report = validate(choice, run.wait);
  report.drift = look_for_drift(choice);
  if (!as_json) fmt::print("{}", report.to_text());
  record_doubts(choice.target, report);
  const ExitCode code = arguments.has("repair") && !report.repairs().empty()
                            ? repair(run, choice, report, !as_json)
                            : report.exit_code();
  record_validation(choice.target, report);
  if (as_json) fmt::print("{}", report.to_json());
  if (code != ExitCode::Done) return code;
  return check_health({.target = choice.target,
                       .source = choice.source,
                       .set = choice.set,
                       .concern = Concern::Failures,
                       .tables = choice.tables.empty()
                                     ? std::vector<TableName>()
                                     : map_to(report.tables, &TableReport::source)});
}

}  // namespace

Command run_command() {
  return {"run",
          "Apply changes, as a daemon or once",
          "--target URL [FLAGS]",
          "--target sqlite:shop.db --once",
          false,
          {shared_flag("target"),
           shared_flag("source"),
           shared_flag("distribution"),
           {"qualifier", "NAME", "run the sets of this qualifier (default)"},
           {"set", "NAME", "run only this set"},
           {"once", "", "apply what Capture has committed, then exit"},
           {"catch-up", "", "with --once: apply all that the source has committed"},
           shared_flag("wait"),
           shared_flag("jobs")},
          run_sets};
}

Command refresh_command() {
  return {"refresh",
          "Give a set, some tables or some rows the source's values",
          "--target URL --set NAME [TABLE...] [FLAGS]",
          "--target sqlite:shop.db --set shop orders --mode differential",
          true,
          {shared_flag("target"),
           shared_flag("source"),
           shared_flag("distribution"),
           shared_flag("set"),
           {"mode", "MODE", join(refresh_mode_names(), ", ") + " (standard)"},
           {"source-where", "PREDICATE", "only these rows of one table, in the source's SQL"},
           {"target-where", "PREDICATE", "the same rows, in the target's SQL"},
           {"same-subset", "", "only the rows of the predicates that were last given"},
           {"later", "", "only flag them for the next cycle"},
           shared_flag("wait"),
           shared_flag("jobs")},
          run_refresh};
}

Command validate_command() {
  return {"validate",
          "Compare a set's tables with their sources, while both are in use",
          "--target URL --set NAME [TABLE...] [FLAGS]",
          "--target sqlite:shop.db --set shop --repair",
          true,
          {shared_flag("target"),
           shared_flag("source"),
           shared_flag("distribution"),
           shared_flag("set"),
           {"repair", "", "mend what differs"},
           shared_flag("format"),
           {"every", "MINUTES", "have 'run' validate the set this often instead; 0 for never"},
           shared_flag("wait")},
          run_validate};
}

}  // namespace synchpoint::apply
