#include "apply/refresh/reload.hpp"

#include <set>
#include "apply/mapping/target_tables.hpp"
#include "apply/read/source_queries.hpp"
#include "apply/refresh/difference_stage.hpp"
#include "apply/refresh/log_tables.hpp"
#include "apply/refresh/merge.hpp"
#include "apply/refresh/partition_reload.hpp"
#include "apply/refresh/placement.hpp"
#include "apply/refresh/resumption.hpp"
#include "apply/refresh/stage.hpp"
#include "apply/refresh/swap_table.hpp"
#include "apply/refresh/table_copy.hpp"
#include "apply/refresh/versioned_placement.hpp"
#include "apply/set/locked_set.hpp"
#include "apply/set/turn.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/table_writer.hpp"
#include "apply/write/triggers.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

enum class Scope { SomeMembers, WholeSet, Uncaptured };

class Reload {
 public:
  Reload(Source& source, LockedSet& set, Jobs jobs, Scope scope, const CycleOptions& options)
      : source_(source),
        set_(set),
        target_(set.target),
        options_(options),
        scope_(scope),
        foreign_keys_(target_.session.enforced_foreign_keys()),
        jobs_(std::move(jobs)) {}

  std::optional<Wait> run() {
    set_.run_statements(Moment::SourceBefore, *source_.connection);
    put_in_refresh_order(source_, set_.target, jobs_);
    // If this signal is missing when the copy is resumed, the source was restored meanwhile.
    if (scope_ != Scope::Uncaptured) restore_check_ = source_.control->send_tracer();
    if (auto wait = open_jobs(source_, set_, jobs_, snapshot_)) return wait;
    for (const Job& job : jobs_) {
      require_own_rows(target_, *job.member, job.bound.table);
      require_no_unasked_triggers(target_, job.bound);
    }
    for (Job& job : jobs_) choose_route(job);
    fault_point("refresh-after-snapshot");
    SubscriptionSet next =
        scope_ == Scope::WholeSet ? moved_to(source_, set_.row, snapshot_.position()) : set_.row;
    target_.control.save_status(set_.name(), SetStatus::Running);
    fill_stages();
    if (at_once()) fill_swap_tables(set_, jobs_);

    SetTransaction transaction(set_);
    set_.begin_writing(at_once());
    if (at_once()) {
      put_in_place(set_, jobs_, [this](Job& job) {
        mark_truncation(job, job.member->target);
        copy_table(source_, set_.target, {&job, job.select, job.member->target}, options_.detail);
      });
    }
    snapshot_.end();
    if (scope_ != Scope::Uncaptured)
      next.load_tracer = source_.control->send_load_tracer(set_.reader());
    next.status = at_once() ? SetStatus::Succeeded : SetStatus::Running;
    show_shadows(set_.target, shadows_);
    for (const Job& job : jobs_) save_member(job);
    set_.record(next, at_once());
    fault_point("refresh-before-commit");
    commit_with_swaps(set_, transaction);
    fault_point("refresh-after-commit");
    finish_swaps(set_);
    if (at_once() && scope_ == Scope::WholeSet) publish_prune_point(source_, set_);
    drop_spent_stages(set_);
    if (at_once()) set_.run_statements(Moment::SourceAfter, *source_.connection);
    return std::nullopt;
  }

 private:
  bool at_once() const { return scope_ != Scope::SomeMembers && resumed_.empty(); }
  // Without transactions, a part that was interrupted has left some of its rows.
  bool is_resumable() const { return scope_ != Scope::Uncaptured && target_.versions == nullptr; }
  bool is_tied(const Job& job) const { return foreign_keys_.tie(job.member->target); }
  // The member's pending changes are skipped, so a comparison must see all that they would bring.
  // And differences cannot always be written in an order that foreign keys allow.
  bool can_compare(const Job& job) const {
    return job.member->can_be_repaired() && job.bound.key_width > 0 && !is_tied(job) &&
           is_comparable(job.bound.mapping) && !job.member->pending_change &&
           target_.versions == nullptr;
  }

  // The parts of an interrupted copy are joined by replacing rows, with changes from Capture.
  static bool can_be_divided(const Job& job) {
    return job.member->refresh_replaces_rows() && !job.partitions && !job.member->use_subset &&
           !job.registration->view && !job.registration->ccd;
  }

  // A history's earlier rows stay, and this tells that they no longer count.
  void mark_truncation(const Job& job, const TableName& into) {
    if (!job.member->kind->logs_refreshes()) return;
    TableWriter(target_, job.bound, options_.detail)
        .insert(map_to(job.marker, std::identity()), into);
  }

  void choose_route(Job& job) {
    Member& member = *job.member;
    const RefreshMode asked = member.refresh_mode;
    // Replacing rows would lose the values of the target's own columns, unless a temporary table
    // can keep them. Without one, the tables are compared instead.
    const bool clones = target_.types.can(Ability::CloneTables);
    const bool wanted =
        asked != RefreshMode::Standard || (!clones && !job.bound.extra_columns.empty());
    const bool compares = wanted && !job.partitions && can_compare(job) &&
                          (clones || !keeps_log(asked)) &&
                          (keeps_log(asked) || holds_rows(target_, job.bound.table));
    // Of an empty table, a subset is the first stage of its load.
    const bool is_first_stage = member.use_subset && member.subset && !keeps_log(asked) &&
                                member.can_be_repaired() && job.bound.key_width > 0 &&
                                !holds_rows(target_, job.bound.table, member.target_filter);
    if (is_first_stage) {
      job.select = narrowed(job.select, member.subset->source_where);
      member.refresh_mode = RefreshMode::Standard;
      return;
    }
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
    if (!is_resumable() || !can_be_divided(job)) return;
    if (auto load = find_resumable_load(source_, set_, job)) resumed_[&job] = std::move(*load);
  }

  void discard_stage(Member& member) {
    if (member.has_stage()) {
      Member flagged = member;
      life::require_reload(flagged);
      set_.save(flagged);
      member.stored = flagged.stored;
    }
    Stage(set_, member).drop();
  }

  // The first copy of a large table is staged so that it can be resumed.
  void provide_stage(Job& job, bool is_large, bool circular) {
    if (target_.versions != nullptr) {
      create_versioned_stage(set_, job);
      return mark_truncation(job, job.stage.rows());
    }
    const bool is_first = is_large && !holds_rows(target_, job.bound.table);
    const Member& member = *job.member;
    if (at_once() && is_first && member.created_target && !member.target_filter &&
        !member.kind->uploads() && !member.pending_change && job.bound.extra_columns.empty() &&
        !is_tied(job)) {
      if (auto shadow = target_.ddl.create_shadow(job.bound.table, job.stage.rows())) {
        job.route = Route::Shadow;
        shadows_.push_back({&job, std::move(shadow)});
        return;
      }
    }
    const bool merges = !member.refresh_replaces_rows() && !member.kind->appends() &&
                        holds_rows(target_, job.bound.table);
    if (!at_once() || merges || member.pending_change ||
        (is_first && scope_ != Scope::Uncaptured) || (circular && is_tied(job))) {
      job.route = Route::Stage;
      job.stage.create_rows(job.bound);
      mark_truncation(job, job.stage.rows());
    }
  }

  void add_part(Job& job, const std::string& condition, size_t number) {
    copies_.push_back({&job, narrowed(job.select, condition), job.stage.rows()});
    if (is_resumable()) copies_.back().recorded_part = number;
  }

  void plan_copy(Job& job, bool circular) {
    constexpr int64_t kMostParts = 64;
    // Small parts lose less when they are interrupted, but only if the copy can be resumed.
    const int64_t most = is_resumable() ? kMostParts : static_cast<int64_t>(options_.jobs);
    const Strings parts =
        can_be_divided(job) ? source_.engine->divide(job.member->source, most) : Strings();
    provide_stage(job, !parts.empty(), circular);
    if (job.route == Route::Direct) return;
    if (parts.empty()) return copies_.push_back({&job, job.select, job.stage.rows()});
    if (is_resumable()) begin_parted_load(source_, set_, job, snapshot_, restore_check_, parts);
    for (size_t number = 0; number < parts.size(); ++number) add_part(job, parts[number], number);
  }

  void resume_copy(Job& job, const PartedLoad& load) {
    job.route = Route::Stage;
    job.stage.parts().renew_restore_check(restore_check_);
    for (size_t number = 0; number < load.parts.size(); ++number) {
      job.rows += load.parts[number].rows.value_or(0);
      if (!load.parts[number].rows) add_part(job, load.parts[number].condition, number);
    }
    log::info("set {}: resuming the copy of {} after {}", set_.name(),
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
        stage_differences(source_, set_, job, options_.detail);
      } else {
        plan_copy(job, circular);
      }
    }
    copy_side_by_side(source_, set_.target, snapshot_, copies_, options_);
    build_keys(shadows_);
  }

  void save_member(const Job& job) {
    Member& member = *job.member;
    if (job.route == Route::Shadow) set_.trail.rows.inserted += job.rows;
    if (job.route != Route::Differences) {
      member.refresh_result = "copied " + count_of(job.rows, "row");
      if (job.partitions) *member.refresh_result += " of some partitions";
      log::write(scope_ == Scope::Uncaptured && member.state == MemberState::Loaded
                     ? log::Level::Debug
                     : log::Level::Info,
                 fmt::format("set {}: {} of {}", set_.name(), *member.refresh_result,
                             to_string(member.source)));
    }
    if (member.refresh_refused)
      set_.report(member,
                  "all of it had to be refreshed, in place of the subset or log that was ordered");
    member.stage_scope =
        job.partitions ? std::optional(job.partitions->target_where) : std::nullopt;
    member.refresh_ordered = false;
    if (scope_ != Scope::Uncaptured) {
      member.load_synchpoint = snapshot_.position();
      // Capture may have asked for more since the partitions were chosen.
      if (job.partitions)
        member.load_synchpoint =
            std::min(member.load_synchpoint, job.registration->reload_synchpoint);
      member.load_snapshot = snapshot_.id();
      member.reload_level = job.registration->reload_level;
    }
    if (at_once()) {
      life::show(member);
      job.stage.parts().remove();
    } else {
      life::stage(member, job.route == Route::Differences ? StageKind::Differences
                          : resumed_.contains(&job)       ? StageKind::Parts
                                                          : StageKind::Rows);
    }
    set_.save(member);
  }

  Source& source_;
  LockedSet& set_;
  Target& target_;
  const CycleOptions& options_;
  Scope scope_;
  ForeignKeys foreign_keys_;
  Jobs jobs_;
  std::string restore_check_;
  SourceSnapshot snapshot_{source_};
  std::map<const Job*, PartedLoad> resumed_;
  std::vector<TableCopy> copies_;
  std::vector<ShadowOf> shadows_;
};

// Those that want it, and those that must share their snapshot.
std::set<const Member*> members_to_copy(const Source& source, LockedSet& set) {
  const bool is_whole_set = !any_of(set.members, [](const Member& member) {
    return !member.is_set_aside() && !member.wants_reload() && member.state != MemberState::Staged;
  });
  const ForeignKeys keys(set.target.session.enforced_foreign_keys());
  std::set<const Member*> chosen;
  for (const Member& member : set.members) {
    if (member.is_set_aside()) continue;
    if (member.wants_reload() || (is_whole_set && !member.recorded_synchpoint))
      chosen.insert(&member);
    if (is_whole_set || !member.wants_reload() || !keys.tie(member.target)) continue;
    const std::vector<Member*> family = family_of(set, keys, member);
    const bool merges = can_be_merged(source, family);
    for (const Member* sibling : family) {
      if (!sibling->recorded_synchpoint && (!merges || sibling->state == MemberState::Staged))
        chosen.insert(sibling);
    }
  }
  return chosen;
}

}  // namespace

std::optional<Wait> reload_members(Source& source, LockedSet& set, SourceState& state,
                                   const CycleOptions& options) {
  const std::set<const Member*> whole = members_to_copy(source, set);
  // The set cannot leap to the present while one of its members must have every change.
  const bool leaps = !any_of(set.members, [&whole](const Member& member) {
    return !member.is_set_aside() && (member.recorded_synchpoint || !whole.contains(&member));
  });

  Jobs jobs;
  for (Member& member : set.members) {
    if (member.is_set_aside()) continue;
    const bool is_whole = whole.contains(&member);
    auto partitions = is_whole ? std::nullopt : partitions_to_reload(source, set, state, member);
    if (!is_whole && !partitions) continue;
    jobs.emplace_back(set, member, state.registration_of(member)).partitions =
        std::move(partitions);
    if (jobs.back().registration->disable_refresh &&
        !any_of(set.members, &Member::refresh_ordered)) {
      throw MemberError(member.target,
                        "it must be refreshed with its siblings, which disable_refresh "
                        "forbids. Run 'synchpoint-apply refresh'.");
    }
  }
  if (set.row.synchpoint && is_held_at_a_cap(set.target, set.row)) {
    set.report(*jobs.front().member,
               "its refresh takes the whole set to the present, past the cap of its last event");
  }
  return Reload(source, set, std::move(jobs), leaps ? Scope::WholeSet : Scope::SomeMembers, options)
      .run();
}

std::optional<Wait> reload_uncaptured(Source& source, LockedSet& set, Jobs jobs,
                                      const CycleOptions& options) {
  return Reload(source, set, std::move(jobs), Scope::Uncaptured, options).run();
}

}  // namespace synchpoint::apply
