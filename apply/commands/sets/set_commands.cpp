#include "apply/commands/sets/commands.hpp"
#include "apply/commands/sets/removal.hpp"
#include "apply/cycle/parking.hpp"
#include "apply/refresh/history_gap.hpp"
#include "apply/refresh/log_tables.hpp"
#include "apply/refresh/stage.hpp"
#include "apply/replica/replica_gap.hpp"
#include "apply/set/identity.hpp"
#include "apply/set/locked_set.hpp"
#include "apply/subscribe/replicas.hpp"
#include "apply/subscribe/rules.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/base/table_finder.hpp"
#include "common/control/layout.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {
namespace {

std::optional<Source> reach_source(const SetChoice& choice, const SubscriptionSet& set,
                                   bool force) {
  if (!set.has_captured_member) return std::nullopt;
  try {
    const Address address = address_of_source(set, choice.source);
    if (!source_use(set).feed.empty() || capture_is_installed(*connect_source(address)))
      return Source(set, address);
    log::warning("{} has no Capture any more, and so nothing to release", address.label());
    return std::nullopt;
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
    Source source(found.set, choice.source);
    if (source.control->progress().source_id != found.set.source_id) {
      throw Failure("{} is not its source", source.connection->address().label());
    }
    Transaction transaction(source.store());
    source.control->enrol_and_start(found.target.reader(found.set),
                                    found.target.control.members(found.set.name));
    transaction.commit();
  } catch (const Error& error) {
    log::warning("the source learns of this in the set's next cycle: {}", error.what());
  }
}

// Returns the news.
std::string bring_back(Target& target, const std::string& set_name, Member& member) {
  const bool has_place = life::resume(member);
  target.control.save_member(set_name, member);
  return fmt::format("set {}: resumed {}, {}\n", set_name, to_string(member.target),
                     has_place ? "from where it was parked" : "and flagged it for a refresh");
}

std::string accept_upload_gaps(Source& source, ChosenSet& found) {
  ReplicaLink link(source.connection->address(), found.target.connection->address());
  LockedSet set{found.target, found.set, found.target.control.members(found.set.name)};
  std::string news = accept_replica_gaps(link, set, map_to(found.chosen, &Member::id));
  found.set = set.row;
  for (Member& member : found.chosen) member = *find_by(set.members, &Member::id, member.id());
  return news;
}

// Stops asking for those of the named tables that are no members but were left out, and takes them
// out of the choice.
void exclude_left_out(SetChoice& choice) {
  ChosenSet found({choice.target, choice.source, choice.set});
  Target& target = found.target;
  LeftOut left_out = LeftOutRows::of_set(target.store(), choice.set).read();
  left_out.merge(LeftOutRows::waiting_for(target.store(), choice.set).read());
  const TableFinder finder(map_to(left_out, [](const auto& entry) { return entry.first; }),
                           {"public"});
  std::erase_if(choice.tables, [&](const std::string& typed) {
    const auto table = finder.find(typed);
    if (!table || find_by(found.chosen, &Member::source, *table) != nullptr) return false;
    Transaction transaction(target.store());
    exclude_from_rules(target, choice.set, *table);
    for (Member& member : found.chosen) {
      if (std::erase(member.former_names, *table) > 0)
        target.control.save_member(choice.set, member);
    }
    transaction.commit();
    fmt::print("set {}: excluded {}\n", choice.set, to_string(*table));
    return true;
  });
}

}  // namespace

void unsubscribe(SetChoice choice, bool force) {
  if (!choice.tables.empty()) {
    exclude_left_out(choice);
    if (choice.tables.empty()) return;
  }
  ChosenSet found(choice);
  Target& target = found.target;
  const std::string& name = found.set.name;
  std::optional<Source> source = reach_source(choice, found.set, force);
  if (source && may_be_a_copy(target, found.set, *source)) {
    if (!force) {
      throw UsageError(
          "the source's rows for set {} may be another target's, since this one was restored or "
          "copied. At a copy add --force, which leaves them. At the original let the set run, "
          "until 'synchpoint-apply status' finds no problem.",
          name);
    }
    log::warning(
        "the source keeps its prune rows for set {}. If no other target has that set, delete them "
        "as troubleshooting.md shows.",
        name);
    source.reset();
  }
  if (!force) require_uploaded(found);
  if (found.others.empty()) drop_log_tables(target, name, std::nullopt);
  remove_members(found, source ? &*source : nullptr, [&] {
    if (found.others.empty() && target.versions != nullptr) target.versions->withdraw(name);
    if (found.others.empty()) return target.control.remove_set(name);
    for (const Member& member : found.chosen) exclude_from_rules(target, name, member.source);
  });
  for (const Member& member : found.chosen) {
    fmt::print("set {}: unsubscribed {}; the table stays\n", name, to_string(member.target));
  }
}

void park(const SetChoice& choice) {
  ChosenSet found(choice);
  Target& target = found.target;
  const std::string& name = found.set.name;
  SetTransaction transaction(target, found.set);
  for (Member& member : found.chosen) park_member(target, name, member);
  transaction.commit();
  for (const Member& member : found.chosen) {
    Stage(target, name, member.id()).drop();
    fmt::print("set {}: parked {}\n", name, to_string(member.target));
  }
  update_prune_rows(choice, found);
}

void resume(const SetChoice& choice, bool accepts_gaps) {
  ChosenSet found(choice);
  Target& target = found.target;
  const std::string& name = found.set.name;
  std::optional<Source> source;
  SourceState state;
  if (accepts_gaps && found.set.has_captured_member) {
    source.emplace(found.set, choice.source);
    const Transaction snapshot(source->store(), Access::Snapshot);
    state = read_source_state(*source, found.set);
    require_lineage(*source, target.reader(found.set), found.set, state);
  }
  found.set.status = SetStatus::Succeeded;
  std::string results =
      source && found.set.has_replicas() ? accept_upload_gaps(*source, found) : "";
  SetTransaction transaction(target, found.set);
  for (Member& member : found.chosen) {
    if (member.state == MemberState::Parked) results += bring_back(target, name, member);
    const Registration* registration =
        source && member.recorded_synchpoint ? state.registration_of(member) : nullptr;
    const auto gap = registration != nullptr ? gap_of(state, member, *registration) : std::nullopt;
    if (!gap) continue;
    accept_gap(target, found.set, member, *registration, *gap);
    results += fmt::format("set {}: {}: recorded that {}\n", name, to_string(member.target),
                           gap->describe());
  }
  if (results.empty()) {
    fmt::print("set {}: nothing to resume{}\n", name, accepts_gaps ? ", and no gap" : "");
    return;
  }
  // So that a daemon looks at it even if the source is idle.
  target.control.save_status(name, SetStatus::MoreToDo);
  transaction.commit();
  fmt::print("{}", results);
  update_prune_rows(choice, found);
}

}  // namespace synchpoint::apply
