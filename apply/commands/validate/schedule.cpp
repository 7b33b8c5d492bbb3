#include "apply/commands/validate/schedule.hpp"

#include "apply/commands/sets/refresh_request.hpp"
#include "apply/commands/validate/record.hpp"
#include "apply/commands/validate/validation.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {
namespace {

std::chrono::seconds period_of(const SubscriptionSet& set) {
  return std::chrono::minutes(set.validate_minutes.value_or(0));
}

void add_notice(const Target& target, SubscriptionSet set, const TrailEntry& entry) {
  set.status = SetStatus::Succeeded;
  target.control.add_trail(set, entry);
}

std::string notice_of(const TableReport& table, const SubscriptionSet& set) {
  if (!table.differs()) return "not validated: " + table.summary();
  const char* remedy = table.is_beyond_repair() ? "'synchpoint-apply status' tells what to do"
                       : set.auto_repair        ? "It is being repaired"
                                                : "'synchpoint-apply validate --repair' mends it";
  return fmt::format("validated: {}. {}", table.summary(), remedy);
}

ExitCode record(const SetChoice& choice, const Report& report, Timestamp started) {
  record_doubts(choice.target, report);
  record_validation(choice.target, report);
  const Target target(choice.target);
  const SubscriptionSet set = target.control.require_set(choice.set);
  const ExitCode code = report.exit_code();
  if (code != ExitCode::TryLater)
    target.control.put_off_validation(set.name, started + period_of(set));
  if (code == ExitCode::Done) {
    const std::string outcome = report.is_all_equal() ? "equal" : "equal in part";
    log::info("set {}: validated, and {}", set.name, outcome);
    add_notice(target, set, {.started = started, .message = "validated: " + outcome});
  }
  for (const TableReport& table : report.tables) {
    if (!table.differs() && !table.undecided) continue;
    const std::string message = notice_of(table, set);
    log::warning("set {}: {}: {}", set.name, to_string(table.target), message);
    add_notice(target, set,
               {.started = started, .target_table = to_string(table.target), .message = message});
  }
  const std::vector<Repair> repairs = report.repairs();
  if (set.auto_repair && !repairs.empty()) order_repair(choice, repairs);
  return code;
}

}  // namespace

void schedule_validation(const SetChoice& choice, int64_t minutes, bool repair) {
  ChosenSet found(choice);
  found.set.validate_minutes = minutes > 0 ? std::optional(minutes) : std::nullopt;
  found.set.auto_repair = repair && minutes > 0;
  found.target.control.save_validation_schedule(found.set);
  fmt::print("set {}: {}\n", choice.set,
             minutes == 0 ? "not validated on a schedule"
                          : fmt::format("validated every {}{}", count_of(minutes, "minute"),
                                        repair ? ", and repaired if it differs" : ""));
}

void claim_validation(const Target& target, const SubscriptionSet& set) {
  target.control.put_off_validation(set.name, current_time() + period_of(set) / 10);
}

ExitCode validate_as_scheduled(const SetChoice& choice, Duration wait) {
  const Timestamp started = current_time();
  try {
    return record(choice, validate(choice, wait), started);
  } catch (const Error& error) {
    throw_if_stop_requested();
    const std::string message = fmt::format("not validated: {}", error.what());
    log::warning("set {}: {}", choice.set, message);
    const Target target(choice.target);
    record_failed_validation(target.store(), choice.set, error.what());
    add_notice(target, target.control.require_set(choice.set),
               {.started = started, .message = message});
    return error.code() == ExitCode::TryLater ? ExitCode::TryLater : ExitCode::Failed;
  }
}

}  // namespace synchpoint::apply
