#include "apply/replica/exchange.hpp"

#include "apply/replica/transition.hpp"
#include "apply/replica/unsettled.hpp"
#include "apply/replica/upload.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {

Exchange::Exchange(ReplicaLink& link, Source& master, LockedSet& set, bool record_idle)
    : link_(link), master_(master), set_(set), record_idle_(record_idle) {
  master.control->gather_changes();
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

}  // namespace synchpoint::apply
