#include "apply/commands/status/health.hpp"

#include "apply/set/identity.hpp"
#include "apply/store/doubt.hpp"
#include "common/base/embedded_sql.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/base/text.hpp"
#include "common/control/place.hpp"
#include "common/status/units.hpp"

namespace synchpoint::apply {
namespace {

constexpr std::string_view kCatchUp = "run --once --catch-up";

// A row of sql/set_problems.sql.
struct StoredProblem {
  std::string set_name;
  std::string kind;
  TableName source;  // these two unless it is of the whole set
  std::string target_table;
  std::optional<Timestamp> since;
  std::string detail;
};

std::vector<StoredProblem> read_stored_problems(Connection& target) {
  std::vector<StoredProblem> problems;
  for (const std::string& query : split_script(embedded_sql("set_problems.sql"))) {
    for (const Row row : ControlTables(target).query(query)) {
      Fields fields(row);
      problems.push_back({fields.text(), std::string(trim(fields.text())), fields.table_name(),
                          fields.text(), fields.optional(&Fields::time), fields.text()});
    }
  }
  return problems;
}

bool is_minded(const StoredProblem& problem, const StatusRequest& request, Thresholds limits) {
  if (problem.kind == "failed") return request.concern >= Concern::Failures;
  if (problem.kind == "stalled")
    return request.concern == Concern::Timeliness && problem.since < current_time() - limits.lag;
  return request.tables.empty() || contains(request.tables, problem.source);
}

std::string spell_table_problem(const StoredProblem& problem, const std::string& label) {
  const std::string source = to_string(problem.source);
  const std::string table = spell(problem.target_table);
  const std::string detail = as_sentence(problem.detail);
  const auto command = [&](std::string_view verb) {
    return set_command(verb, label, problem.set_name) + " " + shell_word(source);
  };
  if (problem.kind == "differs") {
    return fmt::format("{} was found to differ from its source {}: {} Repair it: {}", table,
                       spell_age(problem.since), detail, command("validate --repair"));
  }
  if (problem.kind == "repair failed") {
    return fmt::format("the repair of {} failed {}: {} Remove the cause, and repair it again: {}",
                       table, spell_age(problem.since), detail, command("validate --repair"));
  }
  if (problem.kind == "beyond repair") {
    return fmt::format(
        "{} has differences that a repair cannot remove: {} Remove the cause, refresh the table, "
        "and compare it again: {}",
        table, detail, command("validate"));
  }
  if (problem.kind == "unverified" && problem.detail == kOnlySubsets) {
    return fmt::format("of {}, only subsets are loaded. Refresh the rest, and then run: {}", table,
                       set_command("validate", label, problem.set_name));
  }
  if (problem.kind == "unverified") {
    return fmt::format("{} was loaded by you, and is not verified yet. A run does that: {}", table,
                       set_command(kCatchUp, label, problem.set_name));
  }
  if (problem.kind == "not loaded") {
    return fmt::format(
        "{} has yet to be loaded by you. Finish that, or load it from the source: {}", table,
        command("refresh"));
  }
  if (problem.kind == "dropped") {
    return fmt::format(
        "{} is no longer fed, since its source {} was dropped. Make and register that again, or do "
        "without it: {}",
        table, source, command("unsubscribe"));
  }
  return fmt::format("{} is left out: {} Remove the cause, or do without the table: {}", source,
                     detail, command("unsubscribe"));
}

std::string spell_problem(const StoredProblem& problem, const std::string& label) {
  const std::string& name = problem.set_name;
  if (problem.kind == "failed") {
    return fmt::format("set {} has failed: {}", name,
                       problem.detail.empty() ? "ibmsnap_applytrail tells why." : problem.detail);
  }
  if (problem.kind == "stalled") {
    return fmt::format(
        "set {} has got no further since {}, which is more than max_lag: {} This waits for it, and "
        "tells what holds it up: {}",
        name, spell_age(problem.since), as_sentence(problem.detail),
        set_command(kCatchUp, label, name));
  }
  return fmt::format("set {}: {}", name, spell_table_problem(problem, label));
}

// A set with a schedule may lag by its interval besides, and one that waits for events by any time.
bool lags_too_long(const SubscriptionSet& set, const capture::ApplyLag& lag,
                   std::chrono::seconds limit) {
  if (!set.active || !set.timing.sleep_minutes) return false;
  return std::chrono::duration<double>(lag.seconds) >
         limit + std::chrono::minutes(*set.timing.sleep_minutes);
}

void judge_lags(SetStatusReport& report, const TargetStatus& status) {
  const SubscriptionSet& set = report.set;
  const std::string catch_up = set_command(kCatchUp, status.label, set.name);
  if (report.state() == "failed") return;
  if (report.state() == "expired") {
    report.problems.push_back(fmt::format(
        "set {} has expired at its source. Its next turn refreshes it: {}", set.name, catch_up));
    return;
  }
  for (const auto& [lag, what] : {std::pair{report.lag, "captured"}, {report.upload_lag, "own"}}) {
    if (!lag || !lags_too_long(set, *lag, status.thresholds.lag)) continue;
    report.problems.push_back(fmt::format(
        "set {} has left {} changes waiting for {}, which is more than max_lag. If Apply runs, it "
        "{}. This waits for it: {}",
        set.name, what, spell_seconds(lag->seconds),
        set.has_unloaded_member ? "waits for a member's refresh, or for you to load one"
                                : "is working off a backlog, or waits for a lock",
        catch_up));
  }
}

void judge_timeliness(Target& target, TargetStatus& status) {
  for (const auto& [name, apply] : status.qualifiers) {
    const bool is_default = name == kDefaultQualifier;
    const auto problem =
        apply.problem(is_default ? "Apply" : "the Apply of qualifier " + name,
                      fmt::format("synchpoint-apply run --target {}{}", shell_word(status.label),
                                  is_default ? "" : " --qualifier " + shell_word(name)));
    if (problem) status.problems.push_back(*problem);
  }
  const Strings rivalled = sets_with_rivals(target.store());
  for (SetStatusReport& report : status.sets) {
    judge_lags(report, status);
    if (report.rejected_units > 0) {
      report.problems.push_back(
          fmt::format("set {} has had {} rejected by its master. Make again what must not be lost. "
                      "This lists and acknowledges them: {}",
                      report.set.name, count_of(report.rejected_units, "unit"),
                      set_command("conflicts --acknowledge", status.label, report.set.name)));
    }
    if (contains(rivalled, report.set.name))
      report.problems.push_back(rival_problem(report.set.name));
  }
}

}  // namespace

void judge_health(Target& target, const StatusRequest& request, TargetStatus& status) {
  if (auto problem = place_problem(target.store(), Side::Target))
    status.problems.push_back(std::move(*problem));
  for (const StoredProblem& problem : read_stored_problems(target.store())) {
    SetStatusReport* report = find_by(
        status.sets, [](const SetStatusReport& each) { return each.set.name; }, problem.set_name);
    if (report == nullptr || !is_minded(problem, request, status.thresholds)) continue;
    report->problems.push_back(spell_problem(problem, status.label));
    report->is_unhealthy = true;
  }
  if (request.concern == Concern::Timeliness) judge_timeliness(target, status);
  for (const SetStatusReport& report : status.sets)
    status.problems.insert(status.problems.end(), report.problems.begin(), report.problems.end());
}

ExitCode check_health(const StatusRequest& request) {
  Target target(request.target);
  const Strings problems = read_status(target, request).problems;
  for (const std::string& problem : problems) log::error("{}", problem);
  return problems.empty() ? ExitCode::Done : ExitCode::Failed;
}

std::string set_command(std::string_view verb, const std::string& target_label,
                        const std::string& set_name) {
  return fmt::format("synchpoint-apply {} --target {} --set {}", verb, shell_word(target_label),
                     shell_word(set_name));
}

}  // namespace synchpoint::apply
