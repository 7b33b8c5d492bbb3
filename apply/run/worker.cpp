#include "apply/run/worker.hpp"

#include "apply/refresh/mend.hpp"
#include "apply/run/cycle_watch.hpp"
#include "common/log.hpp"

namespace synchpoint::apply {

Source& Worker::source_of(const SubscriptionSet& set) {
  std::unique_ptr<Source>& source = sources_[{set.source_address, source_use(set)}];
  if (!source) {
    source = std::make_unique<Source>(set, source_address_);
    memories_.clear();  // it may have been restored meanwhile
  }
  return *source;
}

ReplicaLink& Worker::link_of(const SubscriptionSet& set) {
  const Address& master = source_of(set).connection->address();
  std::unique_ptr<ReplicaLink>& link = links_[set.name];
  if (!link || link->master.connection->address().label() != master.label())
    link = std::make_unique<ReplicaLink>(master, target_address_);
  return *link;
}

CycleResult Worker::run_cycle(const SubscriptionSet& set, CycleOptions options) {
  Source& source = source_of(set);
  if (!target_) target_ = std::make_unique<Target>(target_address_);
  try {
    return watch_cycle(source, *target_, set, options, [&] {
      return apply::run_cycle(source, *target_, set.name, memories_[set.name], options,
                              [&]() -> ReplicaLink& { return link_of(set); });
    });
  } catch (const RefusedBatch& error) {
    if (options.detail == ErrorDetail::Row) throw;
    log::debug("looking for the row: {}", error.what());
    disconnect(set);
    options.detail = ErrorDetail::Row;
    return run_cycle(set, options);
  } catch (const MendRefused& refusal) {
    disconnect(set);
    Target target(target_address_);
    withdraw_mends(target, set.name, refusal);
    return {CycleResult::Kind::Advanced};
  }
}

void Worker::disconnect(const SubscriptionSet& set) {
  links_.clear();
  target_.reset();
  sources_.erase({set.source_address, source_use(set)});
  memories_.erase(set.name);
}

bool record_failure(Target& target, const SubscriptionSet& set, const Error& error,
                    bool add_to_trail) {
  TrailEntry entry{.message = error.what()};
  if (const auto* member_error = dynamic_cast<const MemberError*>(&error)) {
    entry.target_table = member_error->target_table();
  }
  if (const auto* database_error = dynamic_cast<const DatabaseError*>(&error);
      database_error != nullptr && database_error->sqlstate().size() == 5) {
    entry.sqlstate = database_error->sqlstate();
  }
  try {
    target.control.record_failure(set, entry, add_to_trail);
    return true;
  } catch (const DatabaseError& second) {
    log::debug("cannot record the failure: {}", second.what());
    return false;
  }
}

}  // namespace synchpoint::apply
