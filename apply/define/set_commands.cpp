#include "apply/cycle/parking.hpp"
#include "apply/define/commands.hpp"
#include "apply/refresh/difference_log.hpp"
#include "apply/refresh/stages.hpp"
#include "common/db/transaction.hpp"
#include "common/log.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

std::optional<Source> reach_source(const SetChoice& choice, const SubscriptionSet& set,
                                   bool force) {
  if (!set.has_captured_member) return std::nullopt;
  try {
    return Source(source_address(set, choice.source));
  } catch (const Error& error) {
    if (!force)
      throw Error(error.code(),
                  fmt::format("{} If the source is gone for good, add --force.", error.what()));
    log::warning("the source keeps its prune rows for set {}: {}", set.name, error.what());
    return std::nullopt;
  }
}

// Spares the next cycle this work, and under cron a round. A cycle does it if this cannot.
void update_prune_rows(const SetChoice& choice, ChosenSet& found) {
  if (!found.set.has_captured_member) return;
  try {
    Source source(source_address(found.set, choice.source));
    if (source.control.progress().source_id != found.set.source_id) {
      throw Failure("{} is not its source", source.connection->address().label());
    }
    Transaction transaction(*source.connection);
    const auto rows = source.control.enrol(found.target.reader(found.set),
                                           found.target.control.members(found.set.name));
    for (const auto& [table, row] : rows) {
      if (!row.start && !row.start_requested) source.control.request_start(row.map_id);
    }
    transaction.commit();
  } catch (const Error& error) {
    log::warning("the source learns of this in the set's next cycle: {}", error.what());
  }
}

}  // namespace

void unsubscribe(const SetChoice& choice, bool force) {
  ChosenSet found(choice);
  Target& target = found.target;
  const std::string& name = found.set.name;
  std::optional<Source> source = reach_source(choice, found.set, force);
  for (Member& member : found.chosen) {
    drop_stage(target, name, member.target);
    forget_log_table(target, member);
  }

  // The source first: a set that outlives its prune rows writes them again, or sees its gap.
  Transaction transaction(*target.connection);
  target.control.fence(found.set);
  for (const Member& member : found.chosen) target.control.remove_member(name, member.target);
  const bool reads_changes = any_of(found.others, std::not_fn(&Member::refresh_only));
  if (found.others.empty()) {
    target.control.remove_set(name);
  } else if (!reads_changes) {
    target.control.save_source({.name = name, .source_address = found.set.source_address});
  }
  if (source) {
    Transaction at_source(*source->connection);
    const Reader reader = target.reader(found.set);
    if (reads_changes) {
      source->control.enrol(reader, found.others);
    } else {
      source->control.withdraw(reader);
    }
    at_source.commit();
  }
  transaction.commit();
  for (const Member& member : found.chosen) {
    fmt::print("set {}: unsubscribed {}; the table stays\n", name, to_string(member.target));
  }
}

void park(const SetChoice& choice) {
  ChosenSet found(choice);
  Target& target = found.target;
  const std::string& name = found.set.name;
  Transaction transaction(*target.connection);
  target.control.fence(found.set);
  for (Member& member : found.chosen) park_member(target, name, member);
  transaction.commit();
  for (const Member& member : found.chosen) {
    drop_stage(target, name, member.target);
    fmt::print("set {}: parked {}\n", name, to_string(member.target));
  }
  update_prune_rows(choice, found);
}

void resume(const SetChoice& choice) {
  ChosenSet found(choice);
  Target& target = found.target;
  const std::string& name = found.set.name;
  std::erase_if(found.chosen,
                [](const Member& member) { return member.state != MemberState::Parked; });
  if (found.chosen.empty()) {
    fmt::print("set {}: nothing to resume\n", name);
    return;
  }
  Transaction transaction(*target.connection);
  target.control.fence(found.set);
  for (Member& member : found.chosen) {
    member.flag_for_reload();
    target.control.save_member(name, member);
  }
  transaction.commit();
  for (const Member& member : found.chosen) {
    fmt::print("set {}: resumed {}, and flagged it for a refresh\n", name,
               to_string(member.target));
  }
  update_prune_rows(choice, found);
}

}  // namespace synchpoint::apply
