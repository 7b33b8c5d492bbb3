#include <filesystem>
#include "apply/commands/sets/commands.hpp"
#include "apply/commands/sets/target_file.hpp"
#include "apply/read/source_snapshot.hpp"
#include "apply/read/source_state.hpp"
#include "apply/subscribe/rules.hpp"
#include "apply/subscribe/selection.hpp"
#include "apply/subscribe/subscriber.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/control/layout.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kLongestSetName = 128;

void print(const std::string& set_name, const MemberPlan& plan) {
  for (const std::string& warning : plan.warnings) log::warning("{}", warning);
  const char* remapped =
      plan.member.kind->starts_full() ? "mapped anew, to be refreshed" : "mapped anew";
  const char* outcome = plan.create_table ? "created"
                        : plan.is_new()   ? "existing"
                        : plan.remapped() ? remapped
                                          : "subscribed already";
  const char* role = !plan.member.ccd_registration     ? ""
                     : plan.member.kind->starts_full() ? "; a source for other sets"
                                                       : "; its internal CCD";
  const auto& filter = plan.member.filter;
  const std::string kept =
      !plan.is_new() && !plan.refiltered && filter ? "; still where " + *filter : "";
  const std::string resolver =
      plan.member.kind->takes("resolver") ? "; resolver " + plan.member.resolver.name() : "";
  fmt::print("set {}: {} -> {} ({}{}{}{})\n", set_name, to_string(plan.member.source),
             to_string(plan.member.target), outcome, kept, resolver, role);
}

// A set that exists need not be told its distribution database again.
Address source_of(const SubscribeRequest& request) {
  const Address& address = request.target;
  if (request.source.distribution() != nullptr ||
      request.source.scheme() == Address::Scheme::Sqlite ||
      (address.scheme() == Address::Scheme::Sqlite && !std::filesystem::exists(address.location())))
    return request.source;
  const Target target(address);
  if (!open_control_tables(target.store(), Side::Target)) return request.source;
  const std::vector<SubscriptionSet> sets = target.control.sets();
  const SubscriptionSet* set = find_by(sets, &SubscriptionSet::name, request.set);
  return set != nullptr ? with_remembered_distribution(request.source, *set) : request.source;
}

}  // namespace

void warn_if_password_is_needed(const Address& source) {
  if (!source.holds_password() && !source.separate_password()) return;
  try {
    connect(Address(source.label()));
  } catch (const Error&) {
    log::warning(
        "the set remembers {} without its password. Put that in ~/.pgpass or ~/.my.cnf, or give "
        "each run --source, SYNCHPOINT_SOURCE or --config.",
        source.label());
  }
}

void require_valid_label(const std::string& name) {
  if (name.size() <= kLongestSetName && trim(name) == name) return;
  throw UsageError(
      "a set, a qualifier or an event has at most {} bytes, and no blank at either end",
      kLongestSetName);
}

std::vector<TableName> subscribe(const SubscribeRequest& request) {
  for (const std::string& name : {request.set, request.qualifier.value_or(kDefaultQualifier),
                                  request.event_name.value_or("")})
    require_valid_label(name);
  Source source(source_of(request), SourceUse::rows());
  std::vector<Registration> registrations = select_registrations(source, request.tables);
  NewFileGuard new_file(request.target);
  Target target(request.target, IfMissing::Create);
  const auto definitions = lock_definitions(target, new_file);
  const auto lock = target.await_set(request.set);
  leave_waiting_tables(source, target, request, registrations);
  const std::vector<MemberPlan> plans = store_members(source, target, request, registrations);
  new_file.keep();
  for (const MemberPlan& plan : plans) print(request.set, plan);
  warn_if_password_is_needed(request.source);
  return map_to(plans, [](const MemberPlan& plan) { return plan.member.target; });
}

// The member keeps a snapshot of this moment, with which the dump's is compared in the end.
void await_capture_of(const SubscribeRequest& request, const std::vector<TableName>& targets) {
  ChosenSet found({.target = request.target, .set = request.set});
  Source source(found.set, request.source);
  SourceState state = read_source_state(source, found.set);
  std::vector<Member*> waiting;
  for (Member& member : found.chosen) {
    if (contains(targets, member.target) && member.state == MemberState::AwaitsLoad &&
        !member.load_snapshot && state.registration_of(member) != nullptr)
      waiting.push_back(&member);
  }
  if (!waiting.empty()) {
    const auto snapshot = await_snapshot(
        source, found.target.reader(found.set), found.chosen,
        map_to(waiting, [&state](Member* member) { return state.registration_of(*member); }),
        request.wait);
    Transaction transaction(found.target.store());
    for (Member* member : waiting) {
      member->load_synchpoint = snapshot->position();
      member->load_snapshot = snapshot->id();
      found.target.control.save_member(found.set.name, *member);
    }
    transaction.commit();
  }
  fmt::print(
      "set {}: its changes are kept from here on. Dump and load the tables, then repeat this "
      "command with --already-loaded --as-of SNAPSHOT in place of --await-load\n",
      request.set);
}

}  // namespace synchpoint::apply
