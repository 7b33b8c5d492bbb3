#include "apply/replica/exchange.hpp"

#include "apply/replica/correction.hpp"
#include "apply/replica/transition.hpp"
#include "apply/replica/unsettled.hpp"
#include "apply/replica/upload.hpp"
#include "common/db/transaction.hpp"
#include "common/log.hpp"

namespace synchpoint::apply {
namespace {

// One to send a tracer, and one to find it passed.
constexpr int kLaterRounds = 2;

Survey survey_master(SetInHand& hand) {
  hand.source.control->gather_changes();
  const Transaction snapshot(*hand.source.connection, Access::Snapshot);
  Survey survey = survey_source(hand.source, hand.set);
  require_lineage(hand, survey);
  return survey;
}

}  // namespace

CycleResult exchange(SetInHand& hand, const CycleOptions& options,
                     const std::function<CycleResult()>& mirror) {
  Survey survey = survey_master(hand);
  const auto go_round = [&] {
    upload(hand, survey, options.record_idle);
    return correct_replica(hand, survey);
  };
  send_transition_tracers(hand);
  go_round();
  CycleResult result = mirror();
  if (result.kind != CycleResult::Kind::Current) return result;
  send_transition_tracers(hand);

  const UnsettledRows unsettled(*hand.link->master.connection, hand.target.reader(hand.set));
  Settlement left;
  for (int round = 0; round < kLaterRounds && unsettled.any(); ++round) left = go_round();
  if (any_of(hand.members,
             [](const Member& member) { return !member.is_set_aside() && member.wants_reload(); }))
    return {CycleResult::Kind::Advanced};
  result.is_unsettled = left.waiting + left.blocked > 0;
  if (left.waiting > 0)
    result.held_by = fmt::format("the replica's Capture has not shown who wrote {}",
                                 count_of(left.waiting, "row"));
  if (left.blocked == 0) return result;
  result.held_by =
      fmt::format("{} of the replica cannot be corrected. {}. Remove what stands in the way there",
                  count_of(left.blocked, "row"), left.obstacle);
  log::warning("set {}: {}", hand.set.name, *result.held_by);
  return result;
}

}  // namespace synchpoint::apply
