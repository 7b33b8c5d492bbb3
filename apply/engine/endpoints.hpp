#pragma once

#include <memory>

#include "apply/control/source_control.hpp"
#include "apply/control/target_control.hpp"
#include "apply/engine/target_engine.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {

// A connection to a source, with its engine and control tables. Throws UsageError if it has none.
struct Source {
  explicit Source(const Address& address);

  std::unique_ptr<Connection> connection;
  std::unique_ptr<SourceEngine> engine;
  SourceControl control;
  Timestamp connected = current_time();
};

// The same for a target, whose control tables may be missing.
struct Target {
  explicit Target(const Address& address, IfMissing if_missing = IfMissing::Fail);

  void require_control_tables() const;
  Reader reader(const SubscriptionSet& set) const;
  // Keeps cycles and other commands off the set. Null if one of them holds it, or a command waits.
  std::unique_ptr<Lock> try_lock_set(const std::string& set_name) const;
  // The same for a command, which waits for as long as it takes.
  std::unique_ptr<Lock> await_set(const std::string& set_name) const;

  std::unique_ptr<Connection> connection;
  std::unique_ptr<TargetEngine> engine;
  TargetControl control;
};

// The address that the set remembers, unless the user gave another.
Address source_address(const SubscriptionSet& set, const std::optional<Address>& given);

}  // namespace synchpoint::apply
