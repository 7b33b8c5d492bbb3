#pragma once

#include <memory>
#include <stop_token>

#include "apply/model/subscription.hpp"
#include "apply/ports/target_engine.hpp"
#include "apply/store/source_control.hpp"
#include "apply/store/target_control.hpp"
#include "common/db/address.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {

// What a set reads at its source.
struct SourceUse {
  bool changes =
      true;          // from Capture, whose control tables must then be there; otherwise only rows
  std::string feed;  // the CCDs that stand in for Capture, if any do

  static SourceUse rows() { return {false}; }
  auto operator<=>(const SourceUse&) const = default;
};

SourceUse source_use(const SubscriptionSet& set);

// A connection to a source, with its engine and control tables.
struct Source {
  explicit Source(const Address& address, const SourceUse& wanted = {});
  // As the set reads it: at the address of --source, or else as address_of_source() says.
  Source(const SubscriptionSet& set, const std::optional<Address>& given);

  // Throws UsageError if the source cannot serve so.
  void put_to(const SourceUse& wanted);
  // Why this database may be a copy of the source whose id it has, if it may.
  std::optional<std::string> place_problem() const;
  // A feed is a group of CCDs that stand in for Capture and its CD tables.
  bool is_feed() const { return !use.feed.empty(); }
  // Whether its changes are in a distribution database; and the connection that reads them.
  bool is_distributed() const { return !is_feed() && connection->is_distributed(); }
  Connection& store() const { return is_feed() ? *connection : connection->store(); }
  // The engine on that connection.
  SourceEngine& store_engine() const;
  bool gave_way() const { return ending.stop_requested(); }
  // Those of a view are there from the start.
  void read_columns_of(Registration& registration) const;
  // A condition on a change's UOW row, or CCD row: the snapshot did not see its transaction.
  std::string unseen_by(const std::string& snapshot) const;
  // The last transaction of a range that the snapshot saw, or else the range's start.
  Position last_seen_by(const std::string& snapshot, Position after, Position through) const;

  // With no Capture running, a position after which it has nothing to add for these tables; if it
  // can be sure of that. Not within a transaction.
  std::optional<Position> final_position(const std::vector<TableName>& tables) const;

  std::unique_ptr<Connection> connection;
  std::unique_ptr<SourceEngine> engine;
  SourceUse use;
  std::unique_ptr<SourceControl> control;
  Timestamp connected = current_time();
  std::stop_source ending;  // of its session, for the sake of the application

 private:
  mutable std::unique_ptr<SourceEngine> store_engine_;
};

// The same for a target, whose control tables may be missing.
struct Target {
  explicit Target(const Address& address, IfMissing if_missing = IfMissing::Fail);

  // The database that has its control tables, its locks and its transactions. That is the target
  // itself, unless it keeps versions.
  Connection& store() const { return store_ ? *store_ : *connection; }
  void require_control_tables() const;
  // A set's lock goes with the connection to the control tables. If that is not the one that takes
  // the rows, it must be asked: another Apply may have the set by now. Throws if it is lost.
  void require_set_lock() const;

  void install_control_tables();
  // Throws UsageError at a copy of a target, which must not speak for the original.
  Reader reader(const SubscriptionSet& set) const;
  // Its control tables as a source, which a replica and its master both are.
  const SourceControl& as_source();
  // Keeps cycles and other commands off the set. Null if one of them holds it, or a command waits.
  std::unique_ptr<Lock> try_lock_set(const std::string& set_name) const;
  // The same for a command, which waits for as long as it takes.
  std::unique_ptr<Lock> await_set(const std::string& set_name) const;

  std::unique_ptr<Connection> connection;

 private:
  std::unique_ptr<TargetEngine> engine_;
  std::unique_ptr<Connection> store_;

 public:
  TargetControl control{store()};
  // Its engine, by what is asked of it.
  TargetTypes& types = *engine_;
  TargetDdl& ddl = *engine_;
  TargetSession& session = *engine_;
  TargetQueries& queries = *engine_;
  TargetWrites& writes = *engine_;
  VersionedRows* versions = engine_->versions();

 private:
  std::unique_ptr<SourceControl> as_source_;
  mutable bool is_in_own_place_ = false;  // as far as that has been checked
};

// Whether the two have the same engine, and so the same SQL and types.
bool are_alike(const Source& source, const Target& target);

// Returns the tracer's position. Throws TryLater once Capture has made no progress for `wait`.
Position await_tracer(Source& source, const std::string& tracer, Duration wait);

// Keeps two programs from defining a target's members at once.
constexpr const char* kDefinitionsLock = "apply definitions";

// `given`, with the distribution database that the set remembers, unless it has another or needs
// none.
Address with_remembered_distribution(Address given, const SubscriptionSet& set);

// `given`, if that is the set's own source; otherwise the address that the set remembers. A
// target's sets may have several sources, and the environment may name any of them, or a copy of
// one.
Address address_of_source(const SubscriptionSet& set, const std::optional<Address>& given);

}  // namespace synchpoint::apply
