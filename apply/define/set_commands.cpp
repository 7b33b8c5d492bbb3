#include "apply/cycle/parking.hpp"
#include "apply/cycle/survey.hpp"
#include "apply/define/commands.hpp"
#include "apply/member/target_ddl.hpp"
#include "common/log.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

// A set under its lock, with the members that the user named: all of them if none.
struct ChosenSet {
  explicit ChosenSet(const SetChoice& choice) : target(choice.target) {
    target.require_control_tables();
    target.control.require_set(choice.set);
    lock = target.await_set(choice.set);
    set = target.control.require_set(choice.set);
    (choice.tables.empty() ? chosen : others) = target.control.members(set.name);
    const std::vector<Member> all = others;
    for (const std::string& typed : choice.tables) choose(all, typed);
  }

  void choose(const std::vector<Member>& all, const std::string& typed) {
    std::vector<TableName> sources = map_to(all, &Member::source);
    std::sort(sources.begin(), sources.end());
    sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
    const TableFinder by_source(sources, {"public"});
    auto side = &Member::source;
    std::optional<TableName> name = by_source.find(typed);
    if (!name) {
      side = &Member::target;
      name = TableFinder(map_to(all, side), {"public"}).find(typed);
    }
    if (!name)
      by_source.require(typed, "member of set " + set.name, "ibmsnap_subs_membr lists them.");
    std::erase_if(others, [&](const Member& member) {
      if (member.*side == name) chosen.push_back(member);
      return member.*side == name;
    });
  }

  Target target;
  std::unique_ptr<Lock> lock;
  SubscriptionSet set;
  std::vector<Member> chosen;
  std::vector<Member> others;
};

std::optional<Source> reach_source(const SetChoice& choice, const SubscriptionSet& set,
                                   bool force) {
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
  for (const Member& member : found.chosen) drop_stage_table(target, name, member.target);

  // The source first: a set that outlives its prune rows writes them again, or sees its gap.
  Transaction transaction(*target.connection);
  target.control.fence(found.set);
  for (const Member& member : found.chosen) target.control.remove_member(name, member.target);
  if (found.others.empty()) target.control.remove_set(name);
  if (source) {
    Transaction at_source(*source->connection);
    const Reader reader = target.reader(found.set);
    if (found.others.empty()) {
      source->control.withdraw(reader);
    } else {
      source->control.enrol(reader, found.others);
    }
    at_source.commit();
  }
  transaction.commit();
  for (const Member& member : found.chosen) {
    fmt::print("set {}: unsubscribed {}; the table stays\n", name, to_string(member.target));
  }
}

void order_refresh(const SetChoice& choice) {
  ChosenSet found(choice);
  Target& target = found.target;
  SubscriptionSet next = found.set;
  if (const Member* parked = find_by(found.chosen, &Member::state, MemberState::Parked);
      parked != nullptr && !choice.tables.empty()) {
    throw UsageError("{} is parked. 'synchpoint-apply resume' brings it back, with a refresh.",
                     to_string(parked->target));
  }
  Source source(source_address(found.set, choice.source));
  Transaction snapshot(*source.connection, Access::Snapshot);
  const Survey survey = survey_source(source, found.set);
  const auto broken = lineage_break(source, target.reader(found.set), found.set, survey);
  snapshot.commit();
  if (broken && !found.others.empty()) {
    throw UsageError("the source {}, so the whole set must be refreshed. Name no table.", *broken);
  }
  const bool same_address = source.connection->address().label() == found.set.source_address;
  if (survey.progress.source_id != found.set.source_id && !same_address && !choice.source_by_flag) {
    throw UsageError(
        "set {} reads {}, but the environment names another source. To move the set there, give "
        "--source.",
        next.name, found.set.source_address);
  }
  if (broken) {
    log::warning("set {}: its source {}; taking the rows of {}", next.name, *broken,
                 source.connection->address().label());
    next.source_address = source.connection->address().label();
    next.source_id = survey.progress.source_id;
    next.synchpoint.reset();
    next.load_tracer.reset();
  }

  Transaction transaction(*target.connection);
  target.control.fence(found.set);
  target.control.save_source(next);
  for (Member& member : found.chosen) {
    if (broken) member.shape_level = 0;
    if (!member.is_set_aside()) member.state = MemberState::NeedsRefresh;
    member.owns_rows = member.owns_rows || member.state != MemberState::Parked;
    member.refresh_ordered = member.state == MemberState::NeedsRefresh;
    target.control.save_member(next.name, member);
  }
  transaction.commit();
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
    drop_stage_table(target, name, member.target);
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
    member.state = MemberState::NeedsRefresh;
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
