#include "apply/validate/in_flight.hpp"

namespace synchpoint::apply {

Position await_tracer(Source& source, const std::string& tracer, Duration wait) {
  Position captured;
  for (Deadline patience(wait);; pause_for(Duration(10))) {
    if (const auto position = source.control->tracer(tracer).position) return *position;
    const Position now = source.control->progress().synchpoint;
    if (std::exchange(captured, now) != now) patience = Deadline(wait);
    if (!patience.passed()) continue;
    throw TryLater(
        "Capture has not answered, so differences cannot be told from changes in flight. See that "
        "'synchpoint-capture run' runs; if cron runs it, give a --wait that reaches its next "
        "turn.");
  }
}

InFlight::InFlight(const Address& source, SubscriptionSet set, const std::vector<TableName>& tables,
                   std::string snapshot, Duration wait)
    : source_(set, source),
      set_(std::move(set)),
      snapshot_(std::move(snapshot)),
      wait_(wait),
      tracer_(source_.control->send_tracer()) {
  if (source_.control->capture_is_running()) {
    open(await_tracer(source_, tracer_, wait_));
  } else if (const auto end = source_.final_position(tables)) {
    open(*end);
  }
}

void InFlight::open(Position end) {
  end_ = end;
  transaction_.emplace(*source_.connection, Access::Snapshot);
  survey_ = survey_source(source_, set_);
}

std::unique_ptr<PendingChanges> InFlight::changes_of(const Job& job) {
  if (!transaction_) open(await_tracer(source_, tracer_, std::exchange(wait_, {})));
  const Registration* now = survey_.registration_of(*job.member);
  if (now == nullptr || now->state != RegistrationState::Active ||
      now->shape_level != job.registration->shape_level ||
      survey_.reason_to_refresh(set_, *job.member, *now)) {
    throw TryLater(
        "the changes of {} that were in flight can no longer be read. Try again after the set's "
        "next cycle.",
        to_string(job.member->source));
  }
  return std::make_unique<PendingChanges>(
      source_, *job.registration, job.bound,
      pending_range(source_, set_, *job.member, end_, snapshot_));
}

}  // namespace synchpoint::apply
