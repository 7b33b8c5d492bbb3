#include "apply/set/quiet_target.hpp"

#include <set>

namespace synchpoint::apply {

QuietTarget::QuietTarget(const Address& address) : target(address) {
  target.require_control_tables();
  Connection& connection = *target.connection;
  if (!locks_.emplace_back(await_lock(connection, kDefinitionsLock, kDyingSessionWait)))
    throw TryLater("a subscribe is at work on {}. Try again when it ends.", address.label());
  sets = target.control.sets();
  // A daemon goes on after its last set has gone.
  const Strings reported = connection.query_column(
      ControlTables(connection).expand("SELECT apply_qual FROM {applyrun}"));
  std::set<std::string> qualifiers(reported.begin(), reported.end());
  for (const SubscriptionSet& set : sets) qualifiers.insert(set.qualifier);
  for (const std::string& qualifier : qualifiers) {
    if (!locks_.emplace_back(await_lock(connection, qualifier_lock(qualifier), kDyingSessionWait)))
      throw TryLater("Apply is running qualifier {} on {}. Stop it first.", qualifier,
                     address.label());
  }
}

}  // namespace synchpoint::apply
