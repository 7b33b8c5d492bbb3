#include "apply/cycle/set_in_hand.hpp"

#include "apply/ccd/publication.hpp"
#include "apply/cycle/statements.hpp"
#include "common/db/transaction.hpp"
#include "common/log.hpp"

namespace synchpoint::apply {

void SetInHand::begin_writing(bool does_work) const {
  target.control.fence(set);
  target.engine->begin_writing();
  if (!does_work) return;
  if (set.has_replicas()) target.as_source().begin_own_writes(target.reader(set).origin());
  run_statements(*this, Moment::TargetBefore);
}

SubscriptionSet SetInHand::at(Position position) const {
  const std::vector<CaptureCommit> holder = source.control->commits_from(position, 1);
  if (holder.empty())
    throw TryLater("ibmsnap_capcommit has no row for position {}", position.value);
  SubscriptionSet next = set;
  next.status = SetStatus::Succeeded;
  next.synchpoint = position;
  next.synch_token = holder.front().token;
  next.synchtime = holder.front().synchtime;
  if (position != holder.front().last) {
    if (const auto time = source.control->commit_time(position)) next.synchtime = time;
  }
  return next;
}

void SetInHand::report(const Member& member, const std::string& message) const {
  log::warning("set {}: {}: {}", set.name, to_string(member.target), message);
  SubscriptionSet sound = set;
  sound.status = SetStatus::Succeeded;
  target.control.add_trail(sound, {.started = trail.started,
                                   .source_connected = trail.source_connected,
                                   .target_table = to_string(member.target),
                                   .message = message});
}

void SetInHand::record(SubscriptionSet next, bool did_work) {
  set = std::move(next);
  // An interval counts from the end of the last turn, and not from a refresh or a block within one.
  if (set.timing.is_continuous()) set.last_success = trail.started;
  target.control.save_progress(set, trail.started);
  publish_ccds(*target.connection, set, members);
  if (!did_work) return;
  target.control.add_trail(set, trail);
  // Last, so that one which commits by itself still commits the rows with their position.
  run_statements(*this, Moment::TargetAfter);
  if (set.has_replicas()) target.as_source().end_own_writes(target.reader(set).origin());
}

void SetInHand::end_work() const { run_statements(*this, Moment::SourceAfter); }

void SetInHand::publish_prune_point() const {
  const Reader reader = target.reader(set);
  if (any_of(members, &Member::keeps_changes)) source.control->keep_for_histories(reader, members);
  if (source.control->save_prune_point(reader, set)) return source.control->prune_changes();
  // Someone has deleted the set's rows. If CD rows went meanwhile, the next cycle sees the gap.
  Transaction transaction(*source.connection);
  source.control->enrol_and_start(reader, members);
  source.control->save_prune_point(reader, set);
  transaction.commit();
}

}  // namespace synchpoint::apply
