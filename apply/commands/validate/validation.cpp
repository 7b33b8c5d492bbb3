#include "apply/commands/validate/validation.hpp"

#include <future>
#include <list>
#include "apply/commands/validate/changed_rows.hpp"
#include "apply/mapping/mapping_update.hpp"
#include "apply/mapping/unregistered.hpp"
#include "apply/read/change_reader.hpp"
#include "apply/read/source_state.hpp"
#include "apply/refresh/job.hpp"
#include "apply/replica/keys_in_motion.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

bool tells_all_since(const Member& member, const Registration& table, Position position) {
  return std::max({member.load_synchpoint, table.cd_old_synchpoint, table.cascade_synchpoint,
                   table.reload_synchpoint, table.gap_synchpoint}) <= position;
}

// The changes that a snapshot of the source saw and a set had yet to apply. It has a connection of
// its own, whose snapshot keeps them readable while Apply and pruning go on.
class InFlight {
 public:
  // After the snapshot was taken. If Capture is running, this waits for its answer.
  InFlight(const Address& source, SubscriptionSet set, const std::vector<TableName>& tables,
           std::string snapshot, Duration wait);

  // Throws TryLater if Capture does not answer, or if the changes are not all there. It waits
  // for that answer only once.
  std::unique_ptr<PendingChanges> changes_of(const Job& job);
  // All after an earlier position of the set. Null unless they tell all that has happened since.
  std::unique_ptr<PendingChanges> changes_since(const Job& job, Position position);

 private:
  void open(Position end);

  Source source_;
  SubscriptionSet set_;
  std::string snapshot_;
  Duration wait_;
  std::string tracer_;
  std::optional<Transaction> transaction_;
  SourceState state_;
  Position end_;
};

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
  transaction_.emplace(source_.store(), Access::Snapshot);
  state_ = read_source_state(source_, set_);
}

std::unique_ptr<PendingChanges> InFlight::changes_of(const Job& job) {
  if (!transaction_) open(await_tracer(source_, tracer_, std::exchange(wait_, {})));
  const Registration* now = state_.registration_of(*job.member);
  if (now == nullptr || now->state != RegistrationState::Active ||
      now->shape_level != job.registration->shape_level ||
      state_.reason_to_refresh(set_, *job.member, *now) ||
      now->cascade_synchpoint > resume_point(set_, *job.member)) {
    throw TryLater(
        "the changes of {} that were in flight can no longer be read. Try again after the set's "
        "next cycle.",
        to_string(job.member->source));
  }
  return std::make_unique<PendingChanges>(
      source_, *job.registration, job.bound,
      pending_range(source_, set_, *job.member, end_, snapshot_));
}

std::unique_ptr<PendingChanges> InFlight::changes_since(const Job& job, Position position) {
  const Member& member = *job.member;
  const Registration* now = transaction_ ? state_.registration_of(member) : nullptr;
  if (now == nullptr || now->shape_level != job.registration->shape_level ||
      !tells_all_since(member, *now, position))
    return nullptr;
  return std::make_unique<PendingChanges>(source_, *job.registration, job.bound,
                                          ChangeRange{position, end_});
}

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

class Validator {
 public:
  Validator(const SetChoice& choice, Duration wait, const Report& earlier)
      : named_(!choice.tables.empty()),
        wait_(wait),
        earlier_(earlier),
        found_(choice),
        source_(found_.set, choice.source),
        set_{found_.target, found_.set, found_.chosen},
        report_{found_.set.name} {}

  bool gave_way() const { return source_.gave_way(); }

  Report run() {
    choose_jobs();
    report_.position = set_.row.synchpoint.value_or(Position());
    if (jobs_.empty()) return std::move(report_);
    Connection& target = *set_.target.connection;
    const Transaction target_snapshot(target, Access::Snapshot);
    SourceSnapshot snapshot(source_);
    throw_if_waiting(open_jobs(source_, set_, jobs_, snapshot));
    std::vector<TableName> captured;
    for (const Job& job : jobs_) {
      // To an older snapshot a rewritten table would look empty. This keeps DDL out until the end.
      if (set_.target.versions == nullptr)
        target.query("SELECT 1 FROM " + quote(job.member->target) + " LIMIT 1");
      if (job.registration->is_captured()) {
        for (TableName& table : job.member->source_tables()) captured.push_back(std::move(table));
      }
    }
    if (!captured.empty()) {
      if (snapshot.position() < set_.row.synchpoint)
        throw TryLater("the target has a commit that the source does not show yet");
      in_flight_.emplace(source_.connection->address(), set_.row, captured, snapshot.id(), wait_);
    }
    if (set_.row.has_replicas()) in_motion_.emplace(source_, set_, state_, wait_);
    set_.target.versions == nullptr ? found_.lock.reset() : require_whole_blocks();
    fault_point("validate-after-snapshots");

    for (Job& job : jobs_) {
      TableReport& report = report_.tables.at(job.member - set_.members.data());
      bind_generated_columns(job, snapshot);

      try {
        if (!changes_agree(job, report)) compare(job, report);
      } catch (const TryLater& obstacle) {
        report.undecided = obstacle.what();
      } catch (const DatabaseError& error) {
        if (error.fault() != Fault::Denied) throw;
        throw UsageError("{}", unreadable(*job.registration, error));
      }
    }
    return std::move(report_);
  }

 private:
  // A target that keeps versions has no snapshots, so the set stands still until the end.
  void require_whole_blocks() const {
    for (const Job& job : jobs_) {
      const Member& member = *job.member;
      if (member.refresh_only ||
          set_.target.versions->newest_change(member.target) <= resume_point(set_.row, member))
        continue;
      throw TryLater(
          "{} has a part of a block that did not commit. Validate it after 'synchpoint-apply run'.",
          to_string(member.target));
    }
  }

  std::optional<std::string> reason_to_skip(const Member& member) const {
    if (member.state == MemberState::Parked) return "it is parked";
    if (member.state == MemberState::Dropped) return "its source was dropped";
    if (member.keeps_changes() || member.kind->appends())
      return "it keeps what the source no longer has";
    if (member.refresh_only && !named_ && set_.row.has_captured_member) {
      return "it is refresh-only; name it to compare it with its source as that is now";
    }
    return std::nullopt;
  }

  bool has_same_columns(const Member& member, const Registration& source) const {
    const Mapping mapping = set_.mapping_of(member);
    const bool has_masks = set_.target.control.has_masks(set_.name());
    return live_columns(follow_columns(member, mapping, source, true, has_masks).mapping) ==
           live_columns(mapping);
  }

  Registration* ready_registration(const Member& member) {
    Registration* registration =
        member.refresh_only
            ? &uncaptured_.emplace_back(describe_unregistered(source_, member.source))
            : state_.registration_of(member);
    const bool ready =
        member.state == MemberState::Loaded && registration != nullptr &&
        registration->state == RegistrationState::Active &&
        registration->shape_level == member.shape_level &&
        (member.refresh_only ? has_same_columns(member, *registration)
                             : !state_.reason_to_refresh(set_.row, member, *registration));
    if (ready) return registration;
    throw TryLater(
        "{} waits for a load, a refresh or a schema change. Validate it after 'synchpoint-apply "
        "run'.",
        to_string(member.target));
  }

  void choose_jobs() {
    if (set_.row.has_captured_member) {
      const Transaction snapshot(source_.store(), Access::Snapshot);
      state_ = read_source_state(source_, set_.row);
      require_lineage(source_, set_.reader(), set_.row, state_);
    }
    for (Member& member : set_.members) {
      report_.tables.push_back(
          {member.source, member.target, member.number, reason_to_skip(member)});
      TableReport& report = report_.tables.back();
      report.shape_level = member.shape_level;
      if (report.skipped) continue;
      Registration* registration = ready_registration(member);
      if (!was_equal(member, *registration) || registration->cd_new_synchpoint > earlier_.position)
        jobs_.emplace_back(set_, member, registration);
    }
    if (any_of(report_.tables, std::not_fn(&TableReport::skipped))) return;
    const TableReport& first = report_.tables.at(0);
    throw UsageError("there is nothing to compare: {} is {}", to_string(first.target),
                     first.summary());
  }

  // Apply does not write a column that the target generates, but the source's value is the one that
  // was asked for. Without a key, rows could not be told to differ in just that.
  void bind_generated_columns(Job& job, const SourceSnapshot& snapshot) {
    const TableShape table = job.bound.table;
    const Mapping mapping = live_columns(set_.mapping_of(*job.member));
    if (job.bound.key_width == 0 || mapping.size() == job.bound.mapping.size()) return;
    // The old database has always computed it, whatever the new one does.
    if (job.member->is_way_back) return;
    TargetTypes& engine = set_.target.types;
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

  // Whether the earlier report has found it equal, and its CD rows tell all that has happened
  // since.
  bool was_equal(const Member& member, const Registration& table) const {
    const TableReport* earlier = find_by(earlier_.tables, &TableReport::target, member.target);
    return earlier != nullptr && earlier->agrees() && earlier->shape_level == member.shape_level &&
           member.is_plain_copy() && table.is_captured() &&
           tells_all_since(member, table, earlier_.position);
  }

  // Whether it is still equal in the rows that have changed.
  bool changes_agree(const Job& job, TableReport& report) {
    if (!was_equal(*job.member, *job.registration)) return false;
    auto changes = in_flight_->changes_since(job, earlier_.position);
    if (!changes || changes->spool() == nullptr) return changes != nullptr;
    const auto rows = rows_touched_by(*changes->spool(), source_, set_.target, job.bound);
    if (!rows) return false;
    changes.reset();
    changes = in_flight_->changes_of(job);
    Comparison comparison(source_, set_.target, job.bound, job.select, rows);
    comparison.ignore_strays();
    if (job.bound.key_width == 0 && changes->spool() != nullptr)
      comparison.suspect(*changes->spool());
    TableReport of_changes = report;
    if (comparison.read()) list_differences(job, comparison, std::move(changes), of_changes);
    of_changes.rows_compared = comparison.source_rows();
    if (!of_changes.differs()) report = of_changes;
    return !of_changes.differs();
  }

  // Throws TryLater where there is no telling.
  void compare(const Job& job, TableReport& report) {
    Comparison comparison(source_, set_.target, job.bound, job.select, std::nullopt);
    ColumnCounts at_source = ColumnCounts::of_source(source_, job.bound, job.select);
    ColumnCounts at_target = ColumnCounts::of_target(set_.target, job.bound);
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
    const RowImager imager(set_.target.types, job.bound);
    comparison.list([&](const Difference& difference) {
      if (in_motion_ && in_motion_->hold(*job.member, difference.source))
        return void(++report.in_flight);
      report.add(difference, job.bound, imager);
    });
    report.in_flight += comparison.rows_in_flight();
  }

  bool named_;
  Duration wait_;
  const Report& earlier_;
  ChosenSet found_;
  Source source_;
  LockedSet set_;
  Report report_;
  SourceState state_;
  std::list<Registration> uncaptured_;
  Jobs jobs_;
  std::optional<InFlight> in_flight_;
  std::optional<KeysInMotion> in_motion_;
};

}  // namespace

Report validate(const SetChoice& choice, Duration wait, const Report& earlier) {
  let_capture_catch_up(choice, wait);
  // The statement that it gave way to may be a schema change, which the set must follow first.
  for (std::optional<Deadline> patience;; pause_for(Duration(250))) {
    Validator validator(choice, wait, earlier);
    try {
      return validator.run();
    } catch (const Error& error) {
      if (validator.gave_way())
        log::info("giving way to a statement at the source, and then beginning again");
      if (validator.gave_way() && !patience) patience = Deadline(wait);
      if (!patience || (!validator.gave_way() && error.code() != ExitCode::TryLater)) throw;
      if (patience->passed())
        throw TryLater("it gave way to a statement at the source, and could not begin again: {}",
                       error.what());
    }
  }
}

}  // namespace synchpoint::apply
