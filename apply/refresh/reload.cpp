#include "apply/refresh/reload.hpp"

#include "apply/cycle/statements.hpp"
#include "apply/member/source_queries.hpp"
#include "apply/member/target_ddl.hpp"
#include "apply/refresh/difference_log.hpp"
#include "apply/refresh/difference_stage.hpp"
#include "apply/refresh/placement.hpp"
#include "apply/refresh/resumption.hpp"
#include "apply/refresh/stages.hpp"
#include "apply/refresh/swap_table.hpp"
#include "apply/refresh/table_copy.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/table_writer.hpp"
#include "common/fault_point.hpp"
#include "common/log.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

enum class Scope { SomeMembers, WholeSet, Uncaptured };

class Reload {
 public:
  Reload(SetInHand& hand, Jobs jobs, Scope scope, const CycleOptions& options)
      : hand_(hand),
        target_(hand.target),
        options_(options),
        scope_(scope),
        foreign_keys_(target_.engine->enforced_foreign_keys()),
        jobs_(std::move(jobs)) {}

  void run() {
    run_statements(hand_, Moment::SourceBefore);
    put_in_refresh_order(hand_, jobs_);
    if (scope_ != Scope::Uncaptured) witness_ = hand_.source.control->send_tracer();
    snapshot_ = open_jobs(hand_, jobs_);
    for (const Job& job : jobs_) require_own_rows(target_, *job.member, job.bound.table);
    for (Job& job : jobs_) choose_route(job);
    fault_point("refresh-after-snapshot");
    SubscriptionSet next = scope_ == Scope::WholeSet ? hand_.at(snapshot_->position()) : hand_.set;
    target_.control.save_status(hand_.set.name, SetStatus::Running);
    fill_stages();
    if (at_once()) fill_swap_tables(hand_, jobs_);

    Transaction transaction(*target_.connection);
    hand_.begin_writing(at_once());
    if (at_once()) {
      put_in_place(hand_, jobs_, [this](Job& job) {
        mark_truncation(job, job.member->target);
        copy_table(hand_, {&job, job.select, job.member->target}, options_.detail);
      });
    }
    snapshot_->end();
    if (scope_ != Scope::Uncaptured)
      next.load_tracer = hand_.source.control->send_load_tracer(target_.reader(hand_.set));
    next.status = at_once() ? SetStatus::Succeeded : SetStatus::Running;
    show_twins(hand_, twins_);
    for (const Job& job : jobs_) save_member(job);
    hand_.record(next, at_once());
    fault_point("refresh-before-commit");
    commit_with_swaps(hand_, transaction);
    fault_point("refresh-after-commit");
    finish_swaps(hand_);
    if (at_once() && scope_ == Scope::WholeSet) hand_.publish_prune_point();
    drop_spent_stages(hand_);
    if (at_once()) hand_.end_work();
  }

 private:
  bool at_once() const { return scope_ != Scope::SomeMembers && resumed_.empty(); }
  bool is_tied(const Job& job) const { return foreign_keys_.tie(job.member->target); }
  TableName stage_of(const Job& job) const {
    return stage_table(target_, hand_.set.name, job.member->id());
  }

  // The member's pending changes are skipped, so a comparison must see all that they would bring.
  // And differences cannot always be written in an order that foreign keys allow.
  bool can_compare(const Job& job) const {
    return job.member->can_be_mended() && job.bound.key_width > 0 && !is_tied(job) &&
           is_comparable(job.bound.mapping) && !job.member->pending_change;
  }

  // The parts of an interrupted copy are joined by replacing rows, with changes from Capture.
  static bool can_be_divided(const Job& job) {
    return job.member->refresh_replaces_rows() && !job.registration->view && !job.registration->ccd;
  }

  // A history's earlier rows stay, and this tells that they no longer count.
  void mark_truncation(const Job& job, const TableName& into) {
    if (!job.member->form.is_history()) return;
    TableWriter(target_, job.bound, options_.detail)
        .insert(map_to(job.marker, std::identity()), into);
  }

  void choose_route(Job& job) {
    Member& member = *job.member;
    const RefreshMode asked = member.refresh_mode;
    // Only by a temporary table could replaced rows keep the target's own values.
    const bool clones = target_.engine->can(Ability::CloneTables);
    const bool wanted =
        asked != RefreshMode::Standard || (!clones && !job.bound.extra_columns.empty());
    const bool compares = wanted && can_compare(job) && (clones || !keeps_log(asked)) &&
                          (keeps_log(asked) || holds_rows(target_, job.bound.table));
    member.refresh_refused =
        member.use_subset || asked == RefreshMode::LogOnly || (keeps_log(asked) && !compares);
    member.use_subset = false;
    forget_log_table(target_, member);
    if (compares) {
      member.refresh_mode =
          keeps_log(asked) ? RefreshMode::DifferentialLog : RefreshMode::Differential;
      job.route = Route::Differences;
      return;
    }
    member.refresh_mode = RefreshMode::Standard;
    if (scope_ == Scope::Uncaptured || !can_be_divided(job)) return;
    if (auto load = find_resumable_load(hand_, job)) resumed_[&job] = std::move(*load);
  }

  void discard_stage(Member& member) {
    if (member.has_stage()) {
      Member flagged = member;
      flagged.flag_for_reload();
      target_.control.save_member(hand_.set.name, flagged);
      member.stored = flagged.stored;
    }
    drop_stage(target_, hand_.set.name, member.id());
  }

  // The first copy of a large table is staged so that it can be resumed.
  void provide_stage(Job& job, bool is_large, bool circular) {
    const bool is_first = is_large && !holds_rows(target_, job.bound.table);
    const Member& member = *job.member;
    if (at_once() && is_first && member.created_target && !member.target_filter &&
        !member.form.is_replica() && !member.pending_change && job.bound.extra_columns.empty() &&
        !is_tied(job)) {
      if (auto twin = target_.engine->create_twin(job.bound.table, stage_of(job))) {
        job.route = Route::Twin;
        twins_.push_back({&job.bound, std::move(twin)});
        return;
      }
    }
    const bool merges = !member.refresh_replaces_rows() && !member.form.appends() &&
                        holds_rows(target_, job.bound.table);
    if (!at_once() || merges || member.pending_change ||
        (is_first && scope_ != Scope::Uncaptured) || (circular && is_tied(job))) {
      job.route = Route::Stage;
      create_stage(target_, stage_of(job), job.bound, job.bound.column_names());
      mark_truncation(job, stage_of(job));
    }
  }

  void add_part(Job& job, const std::string& condition, size_t number) {
    copies_.push_back({&job, narrowed(job.select, condition), stage_of(job)});
    if (scope_ != Scope::Uncaptured) copies_.back().recorded_part = number;
  }

  void plan_copy(Job& job, bool circular) {
    const Strings parts =
        can_be_divided(job) ? hand_.source.engine->divide(job.member->source) : Strings();
    provide_stage(job, !parts.empty(), circular);
    if (job.route == Route::Direct) return;
    if (parts.empty()) return copies_.push_back({&job, job.select, stage_of(job)});
    if (scope_ != Scope::Uncaptured) begin_parted_load(hand_, job, *snapshot_, witness_, parts);
    for (size_t number = 0; number < parts.size(); ++number) add_part(job, parts[number], number);
  }

  void resume_copy(Job& job, const PartedLoad& load) {
    job.route = Route::Stage;
    LoadParts(*target_.connection, hand_.set.name, job.member->id()).renew_witness(witness_);
    for (size_t number = 0; number < load.parts.size(); ++number) {
      job.rows += load.parts[number].rows.value_or(0);
      if (!load.parts[number].rows) add_part(job, load.parts[number].condition, number);
    }
    log::info("set {}: resuming the copy of {} after {}", hand_.set.name,
              to_string(job.member->source), count_of(job.rows, "row"));
  }

  void fill_stages() {
    const bool circular = foreign_keys_.has_cycle(targets_of(jobs_));
    for (Job& job : jobs_) {
      if (const auto load = resumed_.find(&job); load != resumed_.end()) {
        resume_copy(job, load->second);
        continue;
      }
      discard_stage(*job.member);
      if (job.route == Route::Differences) {
        stage_differences(hand_, job, options_.detail);
      } else {
        plan_copy(job, circular);
      }
    }
    copy_side_by_side(hand_, *snapshot_, copies_, options_);
    build_keys(twins_);
  }

  void save_member(const Job& job) {
    Member& member = *job.member;
    if (job.route == Route::Twin) hand_.trail.rows.inserted += job.rows;
    if (job.route != Route::Differences) {
      member.refresh_result = "copied " + count_of(job.rows, "row");
      log::write(scope_ == Scope::Uncaptured && member.state == MemberState::Loaded
                     ? log::Level::Debug
                     : log::Level::Info,
                 fmt::format("set {}: {} of {}", hand_.set.name, *member.refresh_result,
                             to_string(member.source)));
    }
    if (member.refresh_refused)
      hand_.report(member,
                   "all of it had to be refreshed, in place of the subset or log that was ordered");
    if (at_once()) {
      member.end_refresh(MemberState::Loaded);
      member.owns_rows = true;
      LoadParts(*target_.connection, hand_.set.name, member.id()).remove();
    } else {
      member.state = MemberState::Staged;
      member.stage_kind = job.route == Route::Differences ? StageKind::Differences
                          : resumed_.contains(&job)       ? StageKind::Parts
                                                          : StageKind::Rows;
    }
    member.refresh_ordered = false;
    if (scope_ != Scope::Uncaptured) {
      member.load_synchpoint = snapshot_->position();
      member.load_snapshot = snapshot_->id();
      member.reload_level = job.registration->reload_level;
      if (at_once()) member.begin_record();
    }
    target_.control.save_member(hand_.set.name, member);
  }

  SetInHand& hand_;
  Target& target_;
  const CycleOptions& options_;
  Scope scope_;
  ForeignKeys foreign_keys_;
  Jobs jobs_;
  std::string witness_;
  std::unique_ptr<SourceSnapshot> snapshot_;
  std::map<const Job*, PartedLoad> resumed_;
  std::vector<TableCopy> copies_;
  std::vector<TwinOf> twins_;
};

}  // namespace

void reload_members(SetInHand& hand, Survey& survey, const CycleOptions& options) {
  // A table that an enforced foreign key ties to others cannot be replaced alone.
  const ForeignKeys foreign_keys(hand.target.engine->enforced_foreign_keys());
  const bool whole_set = !any_of(hand.members, [](const Member& member) {
    return !member.is_set_aside() && !member.wants_reload() && member.state != MemberState::Staged;
  }) || any_of(hand.members, [&foreign_keys](const Member& member) {
    return !member.is_set_aside() && member.wants_reload() && foreign_keys.tie(member.target);
  });

  // The set cannot leap to the present while one of its members must have every change.
  const bool leaps = whole_set && !any_of(hand.members, [](const Member& member) {
                       return !member.is_set_aside() && member.recorded_synchpoint;
                     });
  Jobs jobs;
  for (Member& member : hand.members) {
    if (member.is_set_aside() ||
        (!member.wants_reload() && (!whole_set || member.recorded_synchpoint)))
      continue;
    jobs.push_back({&member, survey.registration_of(member)});
    if (jobs.back().registration->disable_refresh &&
        !any_of(hand.members, &Member::refresh_ordered)) {
      throw MemberError(member.target,
                        "it must be refreshed with its siblings, which disable_refresh "
                        "forbids. Run 'synchpoint-apply refresh'.");
    }
  }
  if (hand.set.synchpoint && is_held_at_a_cap(hand.target, hand.set)) {
    hand.report(*jobs.front().member,
                "its refresh takes the whole set to the present, past the cap of its last event");
  }
  Reload(hand, std::move(jobs), leaps ? Scope::WholeSet : Scope::SomeMembers, options).run();
}

void reload_uncaptured(SetInHand& hand, Jobs jobs, const CycleOptions& options) {
  Reload(hand, std::move(jobs), Scope::Uncaptured, options).run();
}

void show_staged_copies(SetInHand& hand, Jobs& jobs) {
  if (jobs.empty()) return;
  put_in_place(hand, jobs);
  for (const Job& job : jobs) {
    job.member->end_refresh(MemberState::Loaded);
    job.member->owns_rows = true;
    job.member->begin_record();
  }
}

}  // namespace synchpoint::apply
