#include "apply/cycle/refresh.hpp"

#include "apply/cycle/stages.hpp"
#include "apply/cycle/table_copy.hpp"
#include "apply/member/source_queries.hpp"
#include "apply/member/target_ddl.hpp"
#include "apply/write/extra_values.hpp"
#include "apply/write/foreign_keys.hpp"
#include "common/fault_point.hpp"
#include "common/log.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

using Kind = CycleResult::Kind;

// A copy of another shape than the CD rows would lack a column, or take the wrong one.
bool has_registered_shape(const TableShape& table, const Registration& registration) {
  const auto live = std::count_if(registration.columns.begin(), registration.columns.end(),
                                  [](const RegisteredColumn& column) { return !column.retired(); });
  return static_cast<size_t>(live) == table.columns.size() &&
         !any_of(table.columns, [&](const Column& column) {
           const RegisteredColumn* known = registration.live_column(column.id);
           return known == nullptr || known->name != column.name ||
                  known->type.log_id != column.type.log_id;
         });
}

CycleResult await_capture(const std::string& what) {
  return {Kind::Waiting, fmt::format("Capture has yet to see that {}", what)};
}

class Refresh {
 public:
  Refresh(SetInHand& hand, Survey& survey, const CycleOptions& options)
      : hand_(hand),
        survey_(survey),
        options_(options),
        foreign_keys_(hand.target.engine->enforced_foreign_keys()) {}

  CycleResult run() {
    choose_members();
    for (const Job& job : jobs_) {
      if (!hand_.source.engine->has_old_writers(*survey_.registration_of(*job.member))) continue;
      return {Kind::Waiting,
              fmt::format("a transaction from before Capture began is still writing {}",
                          to_string(job.member->source))};
    }
    Transaction snapshot(*hand_.source.connection, Access::Snapshot);
    if (auto obstacle = take_snapshot()) return *obstacle;
    fault_point("refresh-after-snapshot");
    SubscriptionSet next = whole_set_ ? hand_.at(load_synchpoint_) : hand_.set;
    hand_.target.control.save_status(hand_.set.name, SetStatus::Running);
    fill_stages();

    Transaction transaction(*hand_.target.connection);
    hand_.begin_writing();
    if (whole_set_) replace_rows();
    snapshot.commit();
    next.load_tracer = hand_.source.control.send_load_tracer(hand_.target.reader(hand_.set));
    next.status = whole_set_ ? SetStatus::Succeeded : SetStatus::Running;
    show_twins(hand_, twins_);
    save_members();
    hand_.trail.full_refresh = true;
    hand_.record(next, whole_set_);
    fault_point("refresh-before-commit");
    transaction.commit();
    fault_point("refresh-after-commit");
    if (whole_set_) {
      hand_.publish_prune_point();
      drop_spent_stages(hand_);
    }
    return {Kind::Advanced};
  }

 private:
  struct Job {
    Member* member;
    BoundMember bound;
    Select select;
    bool staged = false;
    bool has_twin = false;  // its stage can take the table's place
    int64_t rows = 0;
  };

  // A table that an enforced foreign key ties to others cannot be replaced alone.
  void choose_members() {
    whole_set_ = !any_of(hand_.members, [](const Member& member) {
      return member.state == MemberState::Loaded;
    }) || any_of(hand_.members, [this](const Member& member) {
      return member.state == MemberState::NeedsRefresh && foreign_keys_.tie(member.target);
    });
    for (Member& member : hand_.members) {
      if (member.is_set_aside()) continue;
      if (!whole_set_ && member.state != MemberState::NeedsRefresh) continue;
      if (survey_.registration_of(member)->disable_refresh &&
          !any_of(hand_.members, &Member::refresh_ordered)) {
        throw MemberError(member.target,
                          "it must be refreshed with its siblings, which disable_refresh "
                          "forbids. Run 'synchpoint-apply refresh'.");
      }
      jobs_.push_back({&member});
    }
    // Tables that refer to each other in a circle can be filled only all at once, from stages.
    const bool circular = foreign_keys_.has_cycle(targets());
    for (Job& job : jobs_)
      job.staged = !whole_set_ || (circular && foreign_keys_.tie(job.member->target));
  }

  std::optional<CycleResult> take_snapshot() {
    Connection& source = *hand_.source.connection;
    try {
      snapshot_ = hand_.source.engine->take_snapshot(
          map_to(jobs_, [](const Job& job) { return job.member->source; }));
    } catch (const DatabaseError& error) {
      if (error.fault() == Fault::Undefined) return await_capture(error.what());
      if (error.fault() != Fault::Denied) throw;
      throw Failure("{}. {}", error.what(), hand_.source.engine->how_to_grant_rights());
    }
    const SourceProgress progress = hand_.source.control.progress();
    Registrations current = read_register(source);
    for (Job& job : jobs_) {
      const Registration& surveyed = *survey_.registration_of(*job.member);
      Registration& registration = current[surveyed.id];
      if (progress.epoch != survey_.progress.epoch ||
          registration.state != RegistrationState::Active ||
          registration.shape_level != surveyed.shape_level ||
          registration.writer_horizon != surveyed.writer_horizon) {
        return CycleResult{Kind::Advanced};
      }
      registration.columns = read_columns(source, registration.id);
      const auto table = source.dialect().describe(source, registration.source);
      if (!table || !has_registered_shape(*table, registration)) {
        return await_capture(to_string(registration.source) + " was altered");
      }
      plan(job, registration, *table);
    }
    // Capture may have read a commit that other sessions could not see yet.
    const auto unseen = hand_.source.control.first_held_where(
        hand_.target.reader(hand_.set), hand_.source.engine->unseen_by(snapshot_));
    load_synchpoint_ = unseen ? unseen->previous() : progress.synchpoint;
    return std::nullopt;
  }

  void plan(Job& job, const Registration& registration, const TableShape& table) {
    Target& target = hand_.target;
    job.bound =
        bind_member(*target.engine, require_target_table(target, job.member->target),
                    live_columns(target.control.mapping(hand_.set.name, job.member->target)),
                    registration.identified_by_whole_row());
    job.select = select_rows(*hand_.source.engine, table, job.bound.mapping);
    require_own_rows(target, *job.member, job.bound.table);
  }

  std::vector<TableName> targets() const {
    return map_to(jobs_, [](const Job& job) { return job.member->target; });
  }

  TableName stage_of(const Job& job) const {
    return stage_table(hand_.target, hand_.set.name, job.member->target);
  }

  TableCopy copy_of(const Job& job) const {
    return {survey_.registration_of(*job.member), &job.bound, job.select,
            job.staged ? stage_of(job) : job.member->target};
  }

  bool may_have_twin(const Job& job) const {
    return whole_set_ && job.member->created_target && job.bound.extra_columns.empty() &&
           !foreign_keys_.tie(job.member->target) && !holds_rows(hand_.target, job.bound.table);
  }

  void provide_stage(Job& job, bool is_large) {
    Member& member = *job.member;
    Target& target = hand_.target;
    if (member.state == MemberState::Staged) {  // its rows are about to go
      member.state = MemberState::NeedsRefresh;
      target.control.save_member(hand_.set.name, member);
    }
    drop_stage_table(target, hand_.set.name, member.target);
    if (job.staged) {
      create_stage(hand_, job.bound);
    } else if (is_large && may_have_twin(job)) {
      auto twin = target.engine->create_twin(job.bound.table, stage_of(job));
      job.staged = job.has_twin = twin != nullptr;
      if (twin) twins_.push_back({&job.bound, std::move(twin)});
    }
  }

  void fill_stages() {
    std::vector<TableCopy> copies;
    for (Job& job : jobs_) {
      const Strings parts = hand_.source.engine->divide(job.member->source);
      provide_stage(job, !parts.empty());
      if (!job.staged) continue;
      if (parts.empty()) copies.push_back(copy_of(job));
      for (const std::string& part : parts)
        copies.emplace_back(copy_of(job)).select.from += " WHERE " + part;
    }
    copy_side_by_side(hand_.source, hand_.target, copies, options_.jobs, options_.detail);
    for (Job& job : jobs_) {
      for (const TableCopy& copy : copies) job.rows += copy.member == &job.bound ? copy.rows : 0;
    }
    build_keys(twins_);
  }

  void replace_rows() {
    std::vector<const TableShape*> filled;
    std::vector<ExtraValues> extras;
    for (const Job& job : jobs_) {
      if (!holds_rows(hand_.target, job.bound.table)) continue;
      require_own_rows(hand_.target, *job.member, job.bound.table);
      filled.push_back(&job.bound.table);
      extras.emplace_back(hand_.target, job.bound).keep_all();
    }
    hand_.trail.rows.deleted += foreign_keys_.empty_tables(*hand_.target.engine, filled);
    Strings moves;
    for (const size_t index : foreign_keys_.parents_first(targets())) {
      Job& job = jobs_[index];
      if (!job.staged) {
        TableCopy copy = copy_of(job);
        copy_table(hand_.source, hand_.target, copy, options_.detail);
        job.rows = copy.rows;
      } else if (!job.has_twin) {
        moves.push_back(move_from_stage(hand_, job.bound));
      }
    }
    hand_.target.engine->execute_together(moves);
    for (ExtraValues& kept : extras) kept.restore();
    for (const Job& job : jobs_) {
      if (!job.has_twin) settle(hand_.target, job.bound);
    }
  }

  void save_members() {
    for (const Job& job : jobs_) {
      hand_.trail.rows.inserted += job.rows;
      log::info("set {}: copied {} of {}", hand_.set.name, count_of(job.rows, "row"),
                to_string(job.member->source));
      Member& member = *job.member;
      member.state = whole_set_ ? MemberState::Loaded : MemberState::Staged;
      member.owns_rows = member.owns_rows || whole_set_;
      member.refresh_ordered = false;
      member.load_synchpoint = load_synchpoint_;
      member.load_snapshot = snapshot_;
      hand_.target.control.save_member(hand_.set.name, member);
    }
  }

  SetInHand& hand_;
  Survey& survey_;
  const CycleOptions& options_;
  ForeignKeys foreign_keys_;
  bool whole_set_ = false;
  std::vector<Job> jobs_;
  std::vector<TwinOf> twins_;
  std::string snapshot_;
  Position load_synchpoint_;
};

}  // namespace

CycleResult refresh_members(SetInHand& hand, Survey& survey, const CycleOptions& options) {
  return Refresh(hand, survey, options).run();
}

}  // namespace synchpoint::apply
