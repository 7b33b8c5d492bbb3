#include "apply/commands/sets/uninstall.hpp"

#include "apply/commands/sets/commands.hpp"
#include "apply/read/source_state.hpp"
#include "apply/set/chosen_set.hpp"
#include "apply/set/endpoints.hpp"
#include "common/base/ranges.hpp"
#include "common/base/suggested_command.hpp"
#include "common/control/layout.hpp"
#include "common/control/views.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {
namespace {

// What the user's tables cannot be read rightly without.
std::optional<std::string> kept_records(Connection& target) {
  for (const auto& [table, content] :
       {std::pair{"history_notes", "the notes on its histories"}, {"skips", "skipped rows"}}) {
    if (Fields(ControlTables(target).select(table, "count(*)", {})[0]).integer() > 0)
      return fmt::format("{} holds {}", to_string(target.control_table(table)), content);
  }
  return std::nullopt;
}

// Unsubscribing lets the source prune them.
void require_histories_current(Target& target, const SubscriptionSet& set,
                               const std::optional<Address>& given) {
  const std::vector<Member> members = target.control.members(set.name);
  if (!any_of(members, &Member::recorded_synchpoint)) return;
  const Address address = address_of_source(set, given);
  if (source_use(set).feed.empty() && !capture_is_installed(*connect_source(address))) return;
  Source source(set, address);
  source.control->gather_changes();
  const Transaction snapshot(source.store(), Access::Snapshot);
  SourceState state = read_source_state(source, set);
  for (const Member& member : members) {
    const Registration* registration =
        member.recorded_synchpoint ? state.registration_of(member) : nullptr;
    if (registration == nullptr || registration->cd_new_synchpoint <= member.recorded_synchpoint)
      continue;
    throw UsageError(
        "{} of set {} has yet to take changes that no refresh could bring back. Run "
        "'synchpoint-apply run --once' first, or add --force to give them up.",
        to_string(member.target), set.name);
  }
}

void drop_everything(Target& target) {
  Connection& connection = target.store();
  if (target.versions == nullptr) require_droppable_views(connection, "target_views.sql");
  for (const std::string& name : target.connection->tables_beside_control()) {
    if (name.starts_with("ibmsnap_stage_") || name.starts_with("ibmsnap_log_"))
      target.ddl.drop_table({target.connection->control_table("").schema, name});
  }
  if (target.versions != nullptr && &connection == target.connection.get())
    return;  // it names none
  target.control.drop_tables();
  drop_unused_register(connection);
  remove_leftovers(connection);
  if (target.versions != nullptr) target.versions->uninstall();
}

}  // namespace

void uninstall(const Address& address, const std::optional<Address>& source,
               UninstallConsent consent) {
  if (Target target(address); !open_control_tables(target.store(), Side::Target)) {
    drop_everything(target);  // that an interrupted run has left
    fmt::print("Apply has nothing in {}\n", address.label());
    return;
  }
  QuietTarget quiet(address);
  auto records = kept_records(quiet.target.store());
  for (const SubscriptionSet& set : quiet.sets) {
    if (!records && any_of(quiet.target.control.members(set.name), &Member::recorded_synchpoint))
      records = fmt::format("set {} has a history, which {} explains", set.name,
                            to_string(quiet.target.store().control_table("history_notes")));
  }
  if (records && !consent.drop_records) {
    const Connection& store = quiet.target.store();
    throw UsageError("{}. Save that table from {}, and add --drop-records.", *records,
                     store.address().label());
  }
  require_droppable_views(quiet.target.store(), "target_views.sql");
  for (const SubscriptionSet& set : quiet.sets) {
    if (!consent.force) require_histories_current(quiet.target, set, source);
  }
  // Readers first, since a set may read a CCD that another one here feeds.
  std::stable_partition(quiet.sets.begin(), quiet.sets.end(),
                        [](const SubscriptionSet& set) { return !set.has_registered_ccd; });
  for (const SubscriptionSet& set : quiet.sets)
    unsubscribe({address, source, set.name}, consent.force);
  drop_everything(quiet.target);
  fmt::print("removed Apply from {}\n", address.label());
}

void uninstall_if_unused(const Address& address) {
  if (!Target(address).control.sets().empty()) return;
  const auto explain = [](const std::string& obstacle, const char* flags) {
    fmt::print("no set is left, but the control tables stay, since {}. {} drops them.\n", obstacle,
               with_whole_commands(fmt::format("'synchpoint-apply uninstall{}'", flags)));
  };
  try {
    QuietTarget quiet(address);
    if (!quiet.sets.empty()) return;
    if (const auto records = kept_records(quiet.target.store()))
      return explain(*records, " --drop-records");
    drop_everything(quiet.target);
    fmt::print("no set is left, so Apply's control tables are dropped\n");
  } catch (const TryLater&) {
    explain("Apply is running", "");
  } catch (const UsageError&) {
    explain("your own views read the status views", "");
  }
}

}  // namespace synchpoint::apply
