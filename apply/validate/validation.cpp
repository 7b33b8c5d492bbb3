#include "apply/validate/validation.hpp"

#include <list>
#include "apply/member/mapping_update.hpp"
#include "apply/member/unregistered.hpp"
#include "apply/replica/keys_in_motion.hpp"
#include "apply/validate/in_flight.hpp"
#include "common/fault_point.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

// So that the set need not stand still while Capture works off a backlog.
void let_capture_catch_up(const SetChoice& choice, Duration wait) {
  const Target target(choice.target);
  target.require_control_tables();
  const SubscriptionSet set = target.control.require_set(choice.set);
  if (!set.has_captured_member) return;
  Source source(set, choice.source);
  if (source.control->capture_is_running())
    await_tracer(source, source.control->send_tracer(), wait);
}

class Validation {
 public:
  Validation(const SetChoice& choice, Duration wait)
      : named_(!choice.tables.empty()),
        wait_(wait),
        found_(choice),
        source_(found_.set, choice.source),
        hand_{source_, found_.target, found_.set, found_.chosen},
        report_{found_.set.name} {}

  Report run() {
    choose_jobs();
    Connection& target = *hand_.target.connection;
    const Transaction target_snapshot(target, Access::Snapshot);
    const auto snapshot = open_jobs(hand_, jobs_);
    std::vector<TableName> captured;
    for (const Job& job : jobs_) {
      // To an older snapshot a rewritten table would look empty. This keeps DDL out until the end.
      target.query("SELECT 1 FROM " + quote(job.member->target) + " LIMIT 1");
      if (job.registration->is_captured()) {
        for (TableName& table : job.member->source_tables()) captured.push_back(std::move(table));
      }
    }
    if (!captured.empty()) {
      if (snapshot->position() < hand_.set.synchpoint)
        throw TryLater("the target has a commit that the source does not show yet");
      in_flight_.emplace(source_.connection->address(), hand_.set, captured, snapshot->id(), wait_);
    }
    if (hand_.set.has_replicas()) in_motion_.emplace(hand_, survey_, wait_);
    found_.lock.reset();
    fault_point("validate-after-snapshots");

    for (const Job& job : jobs_) compare(job, report_.tables.at(job.member - hand_.members.data()));
    return std::move(report_);
  }

 private:
  std::optional<std::string> reason_to_skip(const Member& member) const {
    if (member.state == MemberState::Parked) return "it is parked";
    if (member.state == MemberState::Dropped) return "its source was dropped";
    if (member.keeps_changes() || member.form.appends())
      return "it keeps what the source no longer has";
    if (member.refresh_only && !named_ && hand_.set.has_captured_member) {
      return "it is refresh-only; name it to compare it with its source as that is now";
    }
    return std::nullopt;
  }

  bool has_same_columns(const Member& member, const Registration& source) const {
    const Mapping mapping = hand_.target.control.mapping(hand_.set.name, member.id());
    return live_columns(follow_columns(member, mapping, source, true).mapping) ==
           live_columns(mapping);
  }

  Registration* ready_registration(const Member& member) {
    Registration* registration =
        member.refresh_only
            ? &uncaptured_.emplace_back(describe_unregistered(source_, member.source))
            : survey_.registration_of(member);
    const bool ready =
        member.state == MemberState::Loaded && registration != nullptr &&
        registration->state == RegistrationState::Active &&
        registration->shape_level == member.shape_level &&
        (member.refresh_only ? has_same_columns(member, *registration)
                             : !survey_.reason_to_refresh(hand_.set, member, *registration));
    if (ready) return registration;
    throw TryLater(
        "{} waits for a load, a refresh or a schema change. Validate it after 'synchpoint-apply "
        "run'.",
        to_string(member.target));
  }

  void choose_jobs() {
    if (hand_.set.has_captured_member) {
      const Transaction snapshot(*source_.connection, Access::Snapshot);
      survey_ = survey_source(source_, hand_.set);
      require_lineage(hand_, survey_);
    }
    for (Member& member : hand_.members) {
      report_.tables.push_back({member.source, member.target, reason_to_skip(member)});
      if (!report_.tables.back().skipped) jobs_.push_back({&member, ready_registration(member)});
    }
    if (!jobs_.empty()) return;
    const TableReport& first = report_.tables.at(0);
    throw UsageError("there is nothing to compare: {} is {}", to_string(first.target),
                     first.summary());
  }

  void compare(const Job& job, TableReport& report) {
    Comparison comparison(source_, hand_.target, job.bound, job.select, std::nullopt);
    const bool captured = job.registration->is_captured();
    std::unique_ptr<PendingChanges> pending;
    if (captured && job.bound.key_width == 0 && !job.member->is_join() && in_flight_->are_known())
      pending = in_flight_->changes_of(job);
    if (pending && pending->spool() != nullptr) comparison.suspect(*pending->spool());
    if (comparison.read()) {
      if (captured && !pending) pending = in_flight_->changes_of(job);
      if (pending && pending->spool() != nullptr && job.member->is_join()) {
        report.skipped = "it is a join whose tables are changing, and may be ahead of its set";
        return;
      }
      if (pending && pending->spool() != nullptr) comparison.discount(*pending->spool());
      pending.reset();
      const RowImager imager(*hand_.target.engine, job.bound);
      comparison.list([&](const Difference& difference) {
        if (in_motion_ && in_motion_->hold(*job.member, difference.source))
          return void(++report.in_flight);
        report.add(difference, job.bound, imager);
      });
    }
    report.rows_compared = comparison.source_rows();
    report.in_flight += comparison.rows_in_flight();
    report.ignored_columns = ignored_columns(job.bound);
  }

  bool named_;
  Duration wait_;
  ChosenSet found_;
  Source source_;
  SetInHand hand_;
  Report report_;
  Survey survey_;
  std::list<Registration> uncaptured_;
  Jobs jobs_;
  std::optional<InFlight> in_flight_;
  std::optional<KeysInMotion> in_motion_;
};

}  // namespace

Report validate(const SetChoice& choice, Duration wait) {
  let_capture_catch_up(choice, wait);
  return Validation(choice, wait).run();
}

}  // namespace synchpoint::apply
