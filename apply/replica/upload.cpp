#include "apply/replica/upload.hpp"

#include "apply/replica/delivery.hpp"
#include "apply/replica/outbox.hpp"
#include "apply/replica/replica_gap.hpp"
#include "apply/replica/transition.hpp"
#include "common/fault_point.hpp"
#include "common/log.hpp"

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
  Upload(SetInHand& hand, Survey& survey)
      : hand_(hand),
        survey_(survey),
        link_(*hand.link),
        replica_(*link_.replica.control),
        reader_(hand.target.reader(hand.set)) {}

  void run(bool record_idle) {
    replica_.gather_changes();
    // Before the starts are read, so that no member starts unseen within the range.
    goal_ = replica_.progress().synchpoint;
    point_ = begin_uploads(hand_);
    // The master may have committed just before a crash.
    if (hand_.set.uploaded < point_.synchpoint)
      report({}, hand_.set.uploaded.value(), point_.synchpoint);
    while (upload_block()) throw_if_stop_requested();
    end_transitions(hand_, goal_);
    flag_unlogged_changes();
    if (hand_.set.uploaded >= goal_) return;
    if (record_idle) return report({}, goal_, goal_);
    hand_.set.uploaded = goal_;
  }

 private:
  std::vector<Busy> find_busy_members() {
    std::vector<Busy> busy;
    for (const Member& member : hand_.members) {
      if (!member.uploads()) continue;
      Registration& registration = require_no_gap(hand_, registered_, member, point_);
      const auto after = member.upload_start
                             ? pending_after(member, registration, point_.synchpoint)
                             : std::nullopt;
      if (!after || *after >= goal_) continue;
      auto table = link_.bind(hand_, survey_, member);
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
    if (hand_.set.commit_count)
      limit = std::min(limit, Position{from.value + *hand_.set.commit_count});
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

  Court make_court(const std::vector<Busy>& busy) {
    Court court{hand_.source, link_.master, reader_};
    for (const Member& member : hand_.members) {
      const Registration* registration =
          member.uploads() ? survey_.registration_of(member) : nullptr;
      const bool is_parent =
          registration != nullptr && any_of(busy, [registration](const Busy& each) {
            return find_by(each.table->at_master().parents, &MasterTable::Parent::table,
                           registration->source) != nullptr;
          });
      if (is_parent) court.parents[registration->source] = link_.bind(hand_, survey_, member);
    }
    for (const std::string& token : UnsettledRows(*link_.master.connection, reader_).tracers()) {
      if (const TracerState tracer = replica_.tracer(token); tracer.exists)
        court.tracers[token] = tracer.position;
    }
    return court;
  }

  bool upload_block() {
    const auto transition_end = end_transitions(hand_, point_.synchpoint);
    auto snapshot = std::make_unique<Transaction>(*link_.replica.connection, Access::Snapshot);
    registered_ = replica_.registrations();
    const std::vector<Busy> busy = find_busy_members();
    if (busy.empty()) return false;
    const Extent extent = choose_extent(busy, transition_end);
    const Court court = make_court(busy);
    std::vector<ChangeReader::Order> orders = map_to(busy, [&](const Busy& each) {
      return order_changes(hand_, *each.table, *each.registration, each.after,
                           extent.end.synchpoint);
    });
    std::map<const BoundMember*, ReplicaTable*> tables;
    for (size_t index = 0; index < busy.size(); ++index)
      tables[orders[index].member.get()] = busy[index].table.get();
    const ChangeReader reader(link_.replica, std::move(snapshot), std::move(orders),
                              extent.bytes >= kReadAheadBytes);
    fault_point("upload-after-read");
    const RowCounts rows = commit_despite_deadlocks(
        court, reader, extent.end, map_to(reader.changes(), [&tables](const MemberChanges& each) {
          return Consignment{tables.at(each.member.get()), &each};
        }));
    report(rows, std::exchange(point_, extent.end).synchpoint, extent.end.synchpoint);
    return true;
  }

  // A history should have each change, and not their net effect.
  bool must_keep_order() const {
    return hand_.set.commit_count || !ControlTables(*link_.master.connection)
                                          .query(
                                              "SELECT 1 FROM {pruncntl} WHERE kept_synchpoint IS "
                                              "NOT NULL AND target_server <> ? LIMIT 1",
                                              {kMasterReader})
                                          .empty();
  }

  RowCounts commit(const Court& court, const ChangeReader& reader, const UploadPoint& end,
                   const std::vector<Consignment>& consignments) {
    Target& master = link_.master;
    const UploadPointRow row(*master.connection, reader_);
    Transaction transaction(*master.connection);
    row.fence(point_);
    RowCounts rows;
    if (!consignments.empty()) {
      master.engine->begin_writing();
      master.as_source().begin_own_writes(reader_.origin());
      rows = deliver(court, consignments, must_keep_order());
      master.as_source().end_own_writes(reader_.origin());
    }
    reader.finish();
    row.advance(end);
    fault_point("upload-before-commit");
    transaction.commit();
    fault_point("upload-after-commit");
    return rows;
  }

  RowCounts commit_despite_deadlocks(const Court& court, const ChangeReader& reader,
                                     const UploadPoint& end,
                                     const std::vector<Consignment>& consignments) {
    for (int tries = 1;; ++tries) {
      try {
        return commit(court, reader, end, consignments);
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
    Target& target = hand_.target;
    hand_.set.uploaded = position;

    Transaction transaction(*target.connection);
    target.control.fence(hand_.set);
    target.control.save_upload(hand_.set, point_.replica_id, time);
    const SubscriptionSet upward{.name = hand_.set.name,
                                 .qualifier = hand_.set.qualifier,
                                 .synchpoint = position,
                                 .synchtime = time};
    if (verdicts.conflicts + rows.inserted + rows.updated + rows.deleted > 0) {
      target.control.add_trail(upward, {.started = hand_.trail.started,
                                        .source_connected = link_.replica.connected,
                                        .rows = rows,
                                        .is_upload = true,
                                        .rejected = verdicts.rejected_units});
    }
    note_rejections(verdicts);
    target.as_source().keep_for_histories(
        master_reader(hand_.set),
        as_readers(target, replica_.registrations(), hand_.set, hand_.members));
    if (!target.as_source().save_prune_point(master_reader(hand_.set), upward))
      link_.enrolled_level.reset();
    transaction.commit();
    replica_.prune_changes();

    if (verdicts.rejected_units == 0) return;
    log::warning(
        "set {0}: the master rejected {1}. To see why, run: synchpoint-apply conflicts --set {0}",
        hand_.set.name, count_of(verdicts.rejected_units, "transaction"));
  }

  void note_rejections(const Verdicts& verdicts) {
    for (const auto& [position, code] : verdicts.codes) {
      ControlTables(*hand_.target.connection)
          .update("uow", {{"ibmsnap_rej_code", static_cast<char>(code)}},
                  {{"ibmsnap_commitseq", position}});
    }
    for (Member& member : hand_.members) {
      const Registration* registration =
          member.uploads() ? survey_.registration_of(member) : nullptr;
      if (registration != nullptr && contains(verdicts.truncated, registration->source))
        flag(member, "it was truncated at the replica, which the master does not follow");
    }
  }

  void flag_unlogged_changes() {
    for (Member& member : hand_.members) {
      const Registration* registration =
          member.uploads() && member.upload_start
              ? replica_registration(hand_.target, registered_, member)
              : nullptr;
      if (registration == nullptr ||
          registration->reload_synchpoint <= std::max(member.upload_start, member.upload_checked))
        continue;
      member.upload_checked = registration->reload_synchpoint;
      Transaction transaction(*hand_.target.connection);
      flag(member, "at the replica " + registration->reload_reason.value_or("Capture asks for it"));
      transaction.commit();
    }
  }

  void flag(Member& member, const std::string& cause) {
    if (member.state != MemberState::Parked && !member.wants_reload()) {
      member.flag_for_reload(RefreshMode::Differential);
      hand_.report(member, "it needs a refresh, because " + cause);
    }
    hand_.target.control.save_member(hand_.set.name, member);
  }

  SetInHand& hand_;
  Survey& survey_;
  ReplicaLink& link_;
  const SourceControl& replica_;
  Reader reader_;
  Position goal_;
  UploadPoint point_;
  Registrations registered_;  // at the replica
};

}  // namespace

void upload(SetInHand& hand, Survey& survey, bool record_idle) {
  Upload(hand, survey).run(record_idle);
}

}  // namespace synchpoint::apply
