#pragma once

#include <memory>

#include "apply/control/source_control.hpp"
#include "apply/control/target_control.hpp"
#include "apply/engine/target_engine.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {

enum class SourceUse {
  Changes,  // needs Capture's control tables, and throws UsageError without them
  Rows,
};

inline SourceUse source_use(const SubscriptionSet& set) {
  return set.has_captured_member ? SourceUse::Changes : SourceUse::Rows;
}

// A connection to a source, with its engine and control tables.
struct Source {
  explicit Source(const Address& address, SourceUse use = SourceUse::Changes);

  // With no Capture running, a position after which it has nothing to add for these tables; if it
  // can be sure of that. Not within a transaction.
  std::optional<Position> final_position(const std::vector<TableName>& tables) const;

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

// How an engine's tables are declared, for scripts that are written without a connection to it.
struct SchemaStyle {
  std::string_view engine;
  std::string_view preamble;
  Strings (*declare)(const std::vector<NewColumn>&);
  std::string_view table_options;
  bool like_source;  // it has the source's schemas and types
};

std::vector<SchemaStyle> schema_styles();

// The address that the set remembers, unless the user gave another.
Address source_address(const SubscriptionSet& set, const std::optional<Address>& given);

}  // namespace synchpoint::apply
