#include "apply/replica/upload.hpp"

#include "apply/replica/delivery.hpp"
#include "apply/replica/key_series.hpp"
#include "apply/replica/outbox.hpp"
#include "apply/replica/replica_gap.hpp"
#include "apply/replica/transition.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"
#include "common/control/change_tables.hpp"

namespace synchpoint::apply {
namespace {

// The master's rows stay locked until their block commits, so it is smaller than a download's.
constexpr int64_t kBlockBytes = int64_t{8} << 20;
constexpr int64_t kReadAheadBytes = int64_t{1} << 20;
constexpr int kCommitsInSight = 2000;
constexpr int kMostDeadlocks = 5;

// A member that has changes to upload.
struct Busy {
  std::shared_ptr<ReplicaTable> table;
  Registration* registration;  // at the replica
  Position after;
};

struct Extent {
  UploadPoint end;
  int64_t bytes = 0;
};

class Upload {
 public:
  Upload(ReplicaLink& link, Source& source, LockedSet& set, SourceState& state)
      : link_(link),
        source_(source),
        set_(set),
        state_(state),
        replica_(*link_.replica.control),
        reader_(set.reader()) {}

  std::optional<Wait> run(bool record_idle) {
    replica_.gather_changes();
    // Before the starts are read, so that no member starts unseen within the range.
    goal_ = replica_.progress().synchpoint;
    point_ = begin_uploads(link_, set_);
    give_key_series(link_.master, set_);
    if (auto wait = start_uploads(link_, set_)) return wait;
    // The master may have committed just before a crash.
    if (set_.row.uploaded < point_.synchpoint)
      report({}, set_.row.uploaded.value(), point_.synchpoint);
    while (upload_block()) throw_if_stop_requested();
    if (wait_) return wait_;
    end_transitions(link_, set_, goal_);
    flag_unlogged_changes();
    if (record_idle && set_.row.uploaded < goal_) report({}, goal_, goal_);
    set_.row.uploaded = std::max(set_.row.uploaded, std::optional(goal_));
    return std::nullopt;
  }

 private:
  // Null if it must wait.
  std::shared_ptr<ReplicaTable> bind(const Member& member) {
    auto table = link_.bind(source_, set_, state_, member);
    if (!table) wait_ = await_master(member);
    return table;
  }

  std::shared_ptr<ReplicaTable> replica_of(const TableName& at_master) {
    for (const Member& member : set_.members) {
      const Registration* registration =
          member.uploads() ? state_.registration_of(member) : nullptr;
      if (registration == nullptr || registration->source != at_master) continue;
      auto table = link_.bind(source_, set_, state_, member);
      if (!table) throw TryLater("{}", await_master(member).reason);
      return table;
    }
    return nullptr;
  }

  std::vector<Busy> find_busy_members() {
    std::vector<Busy> busy;
    for (const Member& member : set_.members) {
      if (!member.uploads()) continue;
      Registration& registration = require_no_gap(set_, registered_, member, point_);
      if (member.upload_start && registration.state == RegistrationState::Inactive)
        wait_ = await_replica_start();
      if (wait_) return {};
      const auto after = member.upload_start
                             ? pending_after(member, registration, point_.synchpoint)
                             : std::nullopt;
      if (!after || *after >= goal_) continue;
      auto table = bind(member);
      if (!table) return {};
      if (table->registration().state != RegistrationState::Dropped)
        busy.push_back({std::move(table), &registration, *after});
    }
    return busy;
  }

  Extent choose_extent(const std::vector<Busy>& busy,
                       std::optional<Position> transition_end) const {
    const Position from = std::min_element(busy.begin(), busy.end(), [](auto& a, auto& b) {
                            return a.after < b.after;
                          })->after;
    Position limit = transition_end > from ? std::min(goal_, *transition_end) : goal_;
    if (set_.row.commit_count)
      limit = std::min(limit, replica_.end_of_unit({from.value + *set_.row.commit_count}));
    Extent extent{point_};
    for (const CaptureCommit& commit : replica_.commits_from(from.next(), kCommitsInSight)) {
      if (extent.end.synchpoint >= limit ||
          (extent.bytes > 0 && extent.bytes + commit.cd_bytes > kBlockBytes))
        break;
      extent.bytes += commit.cd_bytes;
      extent.end.synchpoint = std::min(limit, commit.last);
      extent.end.token = commit.token;
    }
    if (extent.end.synchpoint <= from)
      throw TryLater("the replica's ibmsnap_capcommit has no row for position {}",
                     from.next().value);
    return extent;
  }

  JudgeInputs judge_inputs(const std::vector<Busy>& busy) {
    JudgeInputs inputs{source_, link_.master, reader_};
    for (const Member& member : set_.members) {
      const Registration* registration =
          member.uploads() ? state_.registration_of(member) : nullptr;
      const bool is_parent =
          registration != nullptr && any_of(busy, [registration](const Busy& each) {
            return find_by(each.table->at_master().parents, &MasterTable::Parent::table,
                           registration->source) != nullptr;
          });
      if (is_parent) inputs.parents[registration->source] = bind(member);
    }
    for (const std::string& token : UnsettledRows(*link_.master.connection, reader_).tracers()) {
      if (const TracerState tracer = replica_.tracer(token); tracer.exists)
        inputs.tracers[token] = tracer.position;
    }
    return inputs;
  }

  // Returns false once nothing is left, or it must wait.
  bool upload_block() {
    const auto transition_end = end_transitions(link_, set_, point_.synchpoint);
    auto snapshot = std::make_unique<Transaction>(*link_.replica.connection, Access::Snapshot);
    replica_.require_gathered();
    registered_ = replica_.registrations();
    const std::vector<Busy> busy = find_busy_members();
    if (busy.empty()) return false;
    const Extent extent = choose_extent(busy, transition_end);
    JudgeInputs inputs = judge_inputs(busy);
    if (wait_) return false;
    std::vector<ChangeReader::Order> orders;
    std::map<const BoundMember*, ReplicaTable*> tables;
    for (const Busy& each : busy) {
      auto order = order_changes(link_.replica, reader_, *each.table, *each.registration,
                                 each.after, extent.end.synchpoint);
      if (const Wait* wait = std::get_if<Wait>(&order)) {
        wait_ = *wait;
        return false;
      }
      tables[orders.emplace_back(std::get<ChangeReader::Order>(std::move(order))).member.get()] =
          each.table.get();
    }
    const ChangeReader reader(link_.replica, std::move(snapshot), std::move(orders),
                              extent.bytes >= kReadAheadBytes);
    fault_point("upload-after-read");
    const std::vector<TableChanges> changes =
        map_to(reader.changes(), [&tables](const MemberChanges& each) {
          return TableChanges{tables.at(each.member.get()), &each};
        });
    Cascades cascades(
        source_, link_.master, set_, [this](const TableName& name) { return replica_of(name); },
        changes);
    inputs.cascades = &cascades;
    const RowCounts rows = commit_despite_deadlocks(inputs, reader, extent.end, changes);
    report(rows, std::exchange(point_, extent.end).synchpoint, extent.end.synchpoint);
    return true;
  }

  // A history should have each change, and not their net effect.
  bool must_keep_order() const {
    return set_.row.commit_count || !ControlTables(*link_.master.connection)
                                         .query(
                                             "SELECT 1 FROM {pruncntl} WHERE kept_synchpoint IS "
                                             "NOT NULL AND target_server <> ? LIMIT 1",
                                             {kMasterReader})
                                         .empty();
  }

  RowCounts commit(const JudgeInputs& inputs, const ChangeReader& reader, const UploadPoint& end,
                   const std::vector<TableChanges>& tables) {
    Target& master = link_.master;
    const UploadPointRow row(*master.connection, reader_);
    Transaction transaction(*master.connection);
    row.fence(point_);
    RowCounts rows;
    if (!tables.empty()) {
      master.session.begin_writing();
      master.as_source().begin_own_writes(reader_.origin());
      rows = deliver(inputs, tables, must_keep_order());
      master.as_source().end_own_writes(reader_.origin());
    }
    reader.finish();
    row.advance(end);
    fault_point("upload-before-commit");
    transaction.commit();
    fault_point("upload-after-commit");
    return rows;
  }

  RowCounts commit_despite_deadlocks(const JudgeInputs& inputs, const ChangeReader& reader,
                                     const UploadPoint& end,
                                     const std::vector<TableChanges>& tables) {
    for (int tries = 1;; ++tries) {
      try {
        return commit(inputs, reader, end, tables);
      } catch (const DatabaseError& error) {
        if (!error.sqlstate().starts_with("40") || tries == kMostDeadlocks) throw;
        log::debug("uploading again: {}", error.what());
      }
    }
  }

  // Brings the replica's own record of its uploads from one position up to another.
  void report(const RowCounts& rows, Position reported, Position position) {
    const Verdicts verdicts =
        read_verdicts(*link_.master.connection, reader_, point_.first_upload, reported, position);
    const std::vector<CaptureCommit> holder = replica_.commits_from(position, 1);
    const std::optional<Timestamp> time =
        holder.empty() ? std::nullopt : std::optional(holder.front().synchtime);
    Target& target = set_.target;
    set_.row.uploaded = position;

    SetTransaction transaction(set_);
    target.control.save_upload(set_.row, point_.replica_id, time);
    const SubscriptionSet upward{.name = set_.name(),
                                 .qualifier = set_.row.qualifier,
                                 .synchpoint = position,
                                 .synchtime = time};
    if (verdicts.conflicts + rows.inserted + rows.updated + rows.deleted > 0) {
      target.control.add_trail(upward, {.started = set_.trail.started,
                                        .source_connected = link_.replica.connected,
                                        .rows = rows,
                                        .is_upload = true,
                                        .rejected = verdicts.rejected_units});
    }
    note_rejections(verdicts);
    target.as_source().keep_for_histories(
        master_reader(set_.row),
        as_readers(target, replica_.registrations(), set_.row, set_.members));
    if (!target.as_source().save_prune_point(master_reader(set_.row), upward))
      link_.enrolled_level.reset();
    transaction.commit();
    replica_.prune_changes();

    if (verdicts.rejected_units == 0) return;
    log::warning(
        "set {}: the master rejected {}. To see why, run: synchpoint-apply conflicts --target {} "
        "--set {}",
        set_.name(), count_of(verdicts.rejected_units, "transaction"),
        shell_word(target.connection->address().label()), shell_word(set_.name()));
  }

  void note_rejections(const Verdicts& verdicts) {
    std::map<std::pair<RejectionCode, int64_t>, std::vector<Position>> alike;
    constexpr int64_t kPositionsAtOnce = 1000;
    for (const auto& [position, code] : verdicts.codes)
      alike[{code, position.value / kPositionsAtOnce}].push_back(position);
    Connection& replica = set_.target.store();
    for (const auto& [kind, positions] : alike)
      mark_rejected(replica, positions, static_cast<char>(kind.first));
    for (Member& member : set_.members) {
      const Registration* registration =
          member.uploads() ? state_.registration_of(member) : nullptr;
      if (registration != nullptr && contains(verdicts.truncated, registration->source))
        flag(member, "it was truncated at the replica, which the master does not follow");
    }
  }

  void flag_unlogged_changes() {
    for (Member& member : set_.members) {
      const Registration* registration =
          member.uploads() && member.upload_start
              ? replica_registration(set_.target, registered_, member)
              : nullptr;
      if (registration == nullptr ||
          registration->reload_synchpoint <= std::max(member.upload_start, member.upload_checked))
        continue;
      member.upload_checked = registration->reload_synchpoint;
      Transaction transaction(set_.target.store());
      flag(member, "at the replica " + registration->reload_reason.value_or("Capture asks for it"));
      transaction.commit();
    }
  }

  void flag(Member& member, const std::string& cause) {
    if (member.state != MemberState::Parked && !member.wants_reload()) {
      life::require_reload(member, RefreshMode::Differential);
      set_.report(member, "it needs a refresh, because " + cause);
    }
    set_.save(member);
  }

  ReplicaLink& link_;
  Source& source_;
  LockedSet& set_;
  SourceState& state_;
  const SourceControl& replica_;
  Reader reader_;
  Position goal_;
  UploadPoint point_;
  std::optional<Wait> wait_;
  Registrations registered_;  // at the replica
};

}  // namespace

std::optional<Wait> upload(ReplicaLink& link, Source& source, LockedSet& set, SourceState& state,
                           bool record_idle) {
  return Upload(link, source, set, state).run(record_idle);
}

}  // namespace synchpoint::apply
