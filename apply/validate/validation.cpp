#include "apply/validate/validation.hpp"

#include <future>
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

    for (Job& job : jobs_) {
      TableReport& report = report_.tables.at(job.member - hand_.members.data());
      bind_generated_columns(job, *snapshot);
      try {
        compare(job, report);
      } catch (const TryLater& obstacle) {
        report.undecided = obstacle.what();
      }
    }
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
      report_.tables.push_back(
          {member.source, member.target, member.number, reason_to_skip(member)});
      if (!report_.tables.back().skipped) jobs_.push_back({&member, ready_registration(member)});
    }
    if (!jobs_.empty()) return;
    const TableReport& first = report_.tables.at(0);
    throw UsageError("there is nothing to compare: {} is {}", to_string(first.target),
                     first.summary());
  }

  // Apply does not write a column that the target generates, but the source's value is the one that
  // was asked for. Without a key, rows could not be told to differ in just that.
  void bind_generated_columns(Job& job, const SourceSnapshot& snapshot) {
    const TableShape table = job.bound.table;
    const Mapping mapping =
        live_columns(hand_.target.control.mapping(hand_.set.name, job.member->id()));
    if (job.bound.key_width == 0 || mapping.size() == job.bound.mapping.size()) return;
    TargetEngine& engine = *hand_.target.engine;
    TableShape plain = table;
    for (Column& column : plain.columns) {
      const MappedColumn* mapped = find_by(
          mapping, [&engine](auto& each) { return engine.fold_column(each.target_name); },
          engine.fold_column(column.name));
      if (mapped != nullptr && engine.rule_for(mapped->type, column)) column.generation.reset();
    }
    job.bound = bind_member(engine, std::move(plain), mapping, *job.member, *job.registration);
    for (WrittenColumn& written : job.bound.columns)
      written.column.generation = table.column(written.column.name)->generation;
    job.select = select_rows(source_, *job.registration, snapshot.table(*job.registration),
                             *job.member, job.bound.mapping, job.facts);
  }

  // Throws TryLater where there is no telling.
  void compare(const Job& job, TableReport& report) {
    Comparison comparison(source_, hand_.target, job.bound, job.select, std::nullopt);
    Census at_source = Census::of_source(source_, job.bound, job.select);
    Census at_target = Census::of_target(hand_.target, job.bound);
    comparison.tally_in(at_source, at_target);
    const bool captured = job.registration->is_captured();
    // Without a key, even tables that look alike may differ by just what is in flight.
    std::unique_ptr<PendingChanges> pending;
    if (captured && job.bound.key_width == 0 && !job.member->is_join())
      pending = in_flight_->changes_of(job);
    if (pending && pending->spool() != nullptr) comparison.suspect(*pending->spool());
    const bool disagree = comparison.read();
    report.rows_compared = comparison.source_rows();
    report.ignored_columns = ignored_columns(job.bound);

    auto counting = std::async(std::launch::async, [&at_source] { return at_source.miscounts(); });
    const Strings of_target = at_target.miscounts();
    Strings miscounts = counting.get();
    // What a misread source seems to differ in means nothing. Only one that is not captured may
    // rightly give other rows each time, as a view can.
    if (disagree && (miscounts.empty() || !captured)) {
      if (captured && !pending) pending = in_flight_->changes_of(job);
      list_differences(job, comparison, std::move(pending), report);
    }
    if (report.has_differing_rows()) return;
    miscounts.insert(miscounts.end(), of_target.begin(), of_target.end());
    report.miscounts = std::move(miscounts);
  }

  void list_differences(const Job& job, Comparison& comparison,
                        std::unique_ptr<PendingChanges> pending, TableReport& report) {
    if (pending && pending->spool() != nullptr) {
      if (job.member->is_join())
        throw TryLater("it is a join whose tables are changing, and may be ahead of its set");
      comparison.discount(*pending->spool());
    }
    pending.reset();
    const RowImager imager(*hand_.target.engine, job.bound);
    comparison.list([&](const Difference& difference) {
      if (in_motion_ && in_motion_->hold(*job.member, difference.source))
        return void(++report.in_flight);
      report.add(difference, job.bound, imager);
    });
    report.in_flight += comparison.rows_in_flight();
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
