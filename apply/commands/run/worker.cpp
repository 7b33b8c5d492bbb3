#include "apply/commands/run/worker.hpp"

#include <functional>
#include "apply/mapping/target_alteration.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/refresh/repair.hpp"
#include "apply/refresh/widening.hpp"
#include "apply/schema/keeper.hpp"
#include "apply/set/locked_set.hpp"
#include "apply/write/table_writer.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {
namespace {

// What a cycle leaves behind for `status`, at both ends.
//
// A set is stalled from the moment at which it has work that it has not finished: a member to load,
// or a cycle that waits or ends where it began. Its row says since when, until a cycle gets it
// further. A long copy, a wait, a loop and a cycle that hangs thus all look alike, and are judged
// by their length alone. While a set mirrors, nothing is written.

using Kind = CycleResult::Kind;

// The columns stall_time and stall_reason of one set.
class Stall {
 public:
  Stall(const Target& target, const std::string& set_name)
      : target_(target),
        set_name_(set_name),
        control_(target.store()),
        key_{{"set_name", set_name}, {"whos_on_first", 'S'}} {}

  // One that has begun already keeps its time.
  void note(const std::string& reason) const {
    const std::optional<std::string> known = read_reason();
    if (known == reason) return;
    const auto lock = target_.try_lock_set(set_name_);
    if (!lock) return;  // whoever holds the set may keep its row locked for long
    ControlTables::Assignments values{{"stall_reason", reason}};
    if (!known) values.push_back({"stall_time", current_time()});
    control_.update("subs_set", values, key_);
  }

  void begin(const std::string& reason) const {
    if (!read_reason()) note(reason);
  }

  void end() const {
    if (!read_reason()) return;
    control_.update("subs_set", {{"stall_time", std::nullopt}, {"stall_reason", std::nullopt}},
                    key_);
  }

 private:
  std::optional<std::string> read_reason() const {
    const RowBatch rows = control_.select("subs_set", "stall_reason", key_);
    return rows.empty() ? std::nullopt : Fields(rows[0]).optional(&Fields::text);
  }

  const Target& target_;
  std::string set_name_;
  ControlTables control_;
  ControlTables::Assignments key_;
};

constexpr const char* kLoading = "a refresh is under way, or begins again and again";

void note_result(const Target& target, const SubscriptionSet& before, const CycleResult& result) {
  const Stall stall(target, before.name);
  if (result.kind == Kind::Busy) return;  // whoever holds the set tells how it fares
  if (result.kind == Kind::Current) return stall.end();
  if (result.kind != Kind::Advanced) return stall.note(result.wait->reason);

  const std::vector<SubscriptionSet> sets = target.control.sets();
  const SubscriptionSet* now = find_by(sets, &SubscriptionSet::name, before.name);
  if (now == nullptr) return;
  if (now->has_unloaded_member) return stall.note(kLoading);
  if (before.has_unloaded_member || result.recopied || now->synchpoint != before.synchpoint ||
      now->uploaded != before.uploaded || now->last_event != before.last_event)
    return stall.end();
  stall.note("its cycles end where they began");
}

// Only the time, since others can read this row and an error may quote the target's values. On new
// connections, since the cycle's may be in any state. The label keeps out a copy of the target.
void report_failure(const Address& source, const Address& target, const SubscriptionSet& set) {
  try {
    const Reader reader = Target(target).reader(set);
    const auto connection = connect_source(source);
    ControlTables(*connection)
        .execute(
            "UPDATE {prune_set} SET fail_time = ? WHERE target_server = ? AND set_name = ? AND "
            "target_label = ? AND fail_time IS NULL",
            {current_time(), reader.target_id, reader.set_name, reader.target_label});
  } catch (const Error& error) {
    log::debug("cannot tell the source of the failure: {}", error.what());
  }
}

// Whether the set stays stopped. The others are tried again at once, or pass by themselves.
bool is_lasting(const Error& error, const CycleOptions& options) {
  const bool seeks_the_row =
      options.detail == ErrorDetail::Batch && dynamic_cast<const RefusedBatch*>(&error) != nullptr;
  return error.code() != ExitCode::TryLater && !seeks_the_row &&
         dynamic_cast<const RepairRefused*>(&error) == nullptr &&
         dynamic_cast<const Outgrown*>(&error) == nullptr;
}

// Runs the cycle. If that fails for good, the set's source is told; the next prune point that is
// written there takes this back.
CycleResult watch_cycle(const Source& source, const Target& target, const SubscriptionSet& set,
                        const CycleOptions& options, const std::function<CycleResult()>& cycle) {
  if (set.has_unloaded_member || options.recopy) Stall(target, set.name).begin(kLoading);
  try {
    CycleResult result = cycle();
    note_result(target, set, result);
    return result;
  } catch (const Error& error) {
    if (set.has_captured_member && !source.gave_way() && is_lasting(error, options))
      report_failure(source.store().address(), target.connection->address(), set);
    throw;
  }
}

}  // namespace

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
    CycleResult result = watch_cycle(source, *target_, set, options, [&] {
      return apply::run_cycle(source, *target_, set.name, memories_[set.name], options,
                              [&]() -> ReplicaLink& { return link_of(set); });
    });
    if (result.kind == CycleResult::Kind::Current) clearings_.erase(set.name);
    return result;
  } catch (const RefusedBatch& error) {
    if (options.detail == ErrorDetail::Row) throw;
    log::debug("looking for the row: {}", error.what());
    disconnect(set);
    options.detail = ErrorDetail::Row;
    return run_cycle(set, options);
  } catch (const Outgrown& outgrown) {
    disconnect(set);
    Target target(target_address_);
    widen_table(source_of(set), target, set.name, outgrown);
    return {CycleResult::Kind::Advanced};
  } catch (const RepairRefused& refusal) {
    disconnect(set);
    Target target(target_address_);
    withdraw_repairs(target, set.name, refusal);
    return {CycleResult::Kind::Advanced};
  } catch (const Error& error) {
    const auto* refusal = dynamic_cast<const DatabaseError*>(&error);
    if (set.whole_schema && refusal != nullptr && !refusal->transient() && !source.gave_way()) {
      disconnect(set);
      const auto clear = [refusal](Source& own, LockedSet& locked) {
        return clear_the_way(own, locked, *refusal);
      };
      // What is dropped may be made again each time, to no avail.
      constexpr int kMostClearings = 5;
      auto& [cause, count] = clearings_[set.name];
      if (std::exchange(cause, error.what()) != error.what()) count = 0;
      const std::optional<bool> is_cleared = count < kMostClearings ? with_set(set, clear) : false;
      count = is_cleared == false ? 0 : count + (is_cleared ? 1 : 0);
      if (is_cleared != false) return {CycleResult::Kind::Advanced};
      throw;
    }
    if (!source.gave_way()) throw;
    log::info(
        "set {}: its refresh gives way to a statement at the source, and will go on afterwards",
        set.name);
    disconnect(set);
    return {CycleResult::Kind::Advanced};
  }
}

std::optional<bool> Worker::follow_schema(const SubscriptionSet& set) {
  return with_set(set, [](Source& source, LockedSet& locked) {
    return !locked.row.has_unloaded_member && apply::follow_schema(source, locked);
  });
}

std::optional<bool> Worker::with_set(const SubscriptionSet& set,
                                     const std::function<bool(Source&, LockedSet&)>& work) {
  Source& source = source_of(set);
  if (!target_) target_ = std::make_unique<Target>(target_address_);
  const auto lock = target_->try_lock_set(set.name);
  if (!lock) return std::nullopt;
  const std::vector<SubscriptionSet> sets = target_->control.sets();
  const SubscriptionSet* row = find_by(sets, &SubscriptionSet::name, set.name);
  if (row == nullptr) return false;
  target_->session.ask_for_triggers(row->fire_triggers);
  LockedSet locked{*target_, *row, target_->control.members(set.name)};
  const bool has_changed = work(source, locked);
  if (has_changed) memories_[set.name].shapes = {};
  return has_changed;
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
    entry.target_table = to_string(member_error->target());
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

void as_errors(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Failure("an unexpected error: {}. If it comes again, please report it.", error.what());
  }
}

}  // namespace synchpoint::apply
