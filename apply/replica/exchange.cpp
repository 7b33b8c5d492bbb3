#include "apply/replica/exchange.hpp"

#include "apply/replica/replica_writer.hpp"
#include "apply/replica/transition.hpp"
#include "apply/replica/unsettled.hpp"
#include "apply/replica/upload.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

using Entry = UnsettledRows::Entry;
using Mark = Doubt::Rejection;

struct Case {
  enum class Outcome { Settled, Waits, Blocked };

  Entry entry;
  Image key;
  Doubt doubt;  // as it is to be stored
  Outcome outcome = Outcome::Settled;
  bool needs_tracer = false;
};

class Correction {
 public:
  Correction(ReplicaLink& link, Source& source, LockedSet& set, SourceState& state)
      : link_(link),
        source_(source),
        set_(set),
        state_(state),
        reader_(set.reader()),
        unsettled_(*link_.master.connection, reader_) {}

  Settlement run() {
    for (auto page = unsettled_.page_after(-1); !page.empty();
         page = unsettled_.page_after(page.back().key)) {
      std::vector<Case> cases = open_cases(page);
      if (left_.wait) break;
      if (cases.empty()) continue;
      const Found wanted = read_master(cases);
      write_replica(cases, wanted);
      close(cases, wanted);
      throw_if_stop_requested();
    }
    return left_;
  }

 private:
  // Null while the member is parked, is about to be copied, or must follow its table.
  ReplicaTable* table_named(const TableName& name) {
    const auto [entry, is_new] = tables_.try_emplace(name);
    const Member* member = is_new ? find_by(set_.members, &Member::target, name) : nullptr;
    if (member != nullptr && member->kind->uploads() && !member->is_set_aside() &&
        !member->wants_reload()) {
      const Registration* registration = state_.registration_of(*member);
      if (registration != nullptr && registration->state == RegistrationState::Active &&
          registration->shape_level == member->shape_level) {
        entry->second = link_.bind(source_, set_, state_, *member);
        if (!entry->second) left_.wait = await_master(*member);
      }
    }
    return entry->second.get();
  }

  std::vector<Case> open_cases(const std::vector<Entry>& page) {
    std::vector<Case> cases;
    for (const Entry& entry : page) {
      if (ReplicaTable* table = table_named(entry.table))
        cases.push_back(
            {entry, table->image_of(decode_key(entry.key_values, table->width())), entry.doubt});
      if (entry.doubt.tracer && !tracers_.contains(*entry.doubt.tracer))
        tracers_[*entry.doubt.tracer] = link_.replica.control->tracer(*entry.doubt.tracer);
    }
    return cases;
  }

  Found read_master(const std::vector<Case>& cases) const {
    const Transaction snapshot(*link_.master.connection, Access::Snapshot);
    return find_rows(map_to(cases, &Case::key), &ReplicaTable::master, Locking::None);
  }

  // Returns whether the replica's row may be overwritten.
  bool decide(Case& each, Digest now, Digest wanted) const {
    Doubt& doubt = each.doubt;
    const TracerState tracer = doubt.tracer ? tracers_.at(*doubt.tracer) : TracerState();
    const bool is_passed = tracer.position && tracer.position <= set_.row.uploaded;
    if (doubt.rejection == Mark::Undone && (is_passed || !tracer.exists))
      doubt.rejection = Mark::None;
    if (now == wanted) return false;
    if (now == doubt.replica || (now == doubt.seen && is_passed)) return true;
    each.outcome = Case::Outcome::Waits;
    each.needs_tracer = std::exchange(doubt.seen, now) != now || !tracer.exists;
    return false;
  }

  void write_replica(std::vector<Case>& cases, const Found& wanted) {
    Target& target = set_.target;
    SetTransaction transaction(set_);
    const Found found =
        find_rows(map_to(cases, &Case::key), &ReplicaTable::replica, Locking::ForUpdate);
    Edits edits;
    for (Case& each : cases) {
      Edit edit{found.under(each.key), wanted.shown_under(each.key)};
      if (decide(each, edit.before.digest(), edit.after.digest())) edits.push_back(std::move(edit));
    }
    if (edits.empty()) return;

    target.session.begin_writing();
    target.as_source().begin_own_writes(reader_.origin());
    ReplicaWriter writer(target);
    std::unordered_set<Digest> blocked;
    for (const Edit& refused : writer.write_what_fits(net_effect(edits))) {
      blocked.insert(refused.after.key());
      left_.obstacle = fmt::format(
          "{} refuses the master's row {}: {}", to_string(refused.table().member().target),
          to_json(refused.after, refused.table().key_width()), writer.obstacle());
    }
    for (Case& each : cases) {
      if (blocked.contains(each.key.key())) each.outcome = Case::Outcome::Blocked;
    }
    std::erase_if(edits,
                  [&blocked](const Edit& edit) { return blocked.contains(edit.after.key()); });
    if (edits.empty()) return;
    add_trail(edits);
    target.as_source().end_own_writes(reader_.origin());
    fault_point("correction-before-commit");
    transaction.commit();
    fault_point("correction-after-commit");
  }

  void add_trail(const Edits& edits) const {
    TrailEntry entry{.started = set_.trail.started,
                     .source_connected = set_.trail.source_connected,
                     .message = "corrected to the master's rows"};
    for (const Edit& edit : edits) count_edit(edit, entry.rows);
    SubscriptionSet sound = set_.row;
    sound.status = SetStatus::Succeeded;
    set_.target.control.add_trail(sound, entry);
  }

  // Returns whether its row stays in the table.
  bool conclude(Case& each, const Found& wanted) {
    left_.waiting += each.outcome == Case::Outcome::Waits ? 1 : 0;
    left_.blocked += each.outcome == Case::Outcome::Blocked ? 1 : 0;
    if (each.outcome != Case::Outcome::Settled) return true;
    // Children of the replica's own row may be on their way, and would find the master's.
    if (each.doubt.rejection == Mark::Insert && wanted.under(each.key).exists()) {
      each.doubt = {Mark::Undone};
      each.needs_tracer = true;
    }
    return each.doubt.rejection == Mark::Undone;
  }

  // After a crash before this, the rows are found to be right.
  void close(std::vector<Case>& cases, const Found& wanted) {
    std::optional<std::string> tracer;
    std::vector<Digest> outdated;
    std::vector<Entry> entries;
    for (Case& each : cases) {
      const bool stays = conclude(each, wanted);
      if (each.needs_tracer && !tracer) tracer = link_.replica.control->send_tracer();
      if (each.needs_tracer) each.doubt.tracer = tracer;
      if (stays && each.doubt == each.entry.doubt) continue;
      outdated.push_back(each.entry.key);
      if (stays) entries.emplace_back(each.entry).doubt = each.doubt;
    }
    if (outdated.empty()) return;
    Transaction transaction(*link_.master.connection);
    unsettled_.erase(outdated);
    unsettled_.insert(entries);
    transaction.commit();
  }

  ReplicaLink& link_;
  Source& source_;
  LockedSet& set_;
  SourceState& state_;
  Reader reader_;
  UnsettledRows unsettled_;
  std::map<TableName, std::shared_ptr<ReplicaTable>> tables_;
  std::map<std::string, TracerState> tracers_;
  Settlement left_;
};

}  // namespace

Exchange::Exchange(ReplicaLink& link, Source& master, LockedSet& set, bool record_idle)
    : link_(link), master_(master), set_(set), record_idle_(record_idle) {
  master.control->gather_quietly();
  const Transaction snapshot(*master.connection, Access::Snapshot);
  state_ = read_source_state(master, set.row);
  require_lineage(master, set.reader(), set.row, state_);
}

std::optional<Wait> Exchange::go_round(Settlement& left) {
  if (auto wait = upload(link_, master_, set_, state_, record_idle_)) return wait;
  left = correct_replica(link_, master_, set_, state_);
  return left.wait;
}

std::optional<Wait> Exchange::upload_and_correct() {
  send_transition_tracers(link_, set_);
  Settlement left;
  return go_round(left);
}

CycleResult Exchange::settle(CycleResult result) {
  constexpr int kRounds = 2;  // one to send a tracer, and one to find it passed
  send_transition_tracers(link_, set_);
  const UnsettledRows unsettled(*link_.master.connection, set_.reader());
  Settlement left;
  for (int round = 0; round < kRounds && unsettled.any(); ++round) {
    if (auto wait = go_round(left)) return CycleResult::after(wait);
  }
  if (any_of(set_.members,
             [](const Member& member) { return !member.is_set_aside() && member.wants_reload(); }))
    return {CycleResult::Kind::Advanced};

  result.is_unsettled = left.waiting + left.blocked > 0;
  if (left.waiting > 0) {
    result.held_by = {Wait::For::Capture,
                      fmt::format("the replica's Capture has not shown who wrote {}",
                                  count_of(left.waiting, "row"))};
  }
  if (left.blocked == 0) return result;
  result.held_by = {
      Wait::For::Others,
      fmt::format("{} of the replica cannot be corrected. {}. Remove what stands in the way there",
                  count_of(left.blocked, "row"), left.obstacle)};
  log::warning("set {}: {}", set_.name(), result.held_by->reason);
  return result;
}

Settlement correct_replica(ReplicaLink& link, Source& source, LockedSet& set, SourceState& state) {
  return Correction(link, source, set, state).run();
}

}  // namespace synchpoint::apply
