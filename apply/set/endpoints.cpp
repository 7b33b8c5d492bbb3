#include "apply/set/endpoints.hpp"

#include "apply/engines/registry.hpp"
#include "apply/set/control_store.hpp"
#include "apply/store/feed_control.hpp"
#include "common/base/log.hpp"
#include "common/control/layout.hpp"
#include "common/control/neighbours.hpp"
#include "common/control/place.hpp"
#include "common/control/stores.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {
namespace {

// Empty unless the database has the id of the set's source, and is where that belongs. Throws if it
// cannot be asked.
std::optional<SourceProgress> progress_at(const Address& address, const SubscriptionSet& set) {
  Source source(address, SourceUse::rows());
  const SourceUse use = source_use(set);
  if (use.feed.empty() && !capture_is_installed(*source.connection)) return std::nullopt;
  source.put_to(use);
  const SourceProgress progress = source.control->progress();
  if (progress.source_id != set.source_id || source.place_problem()) return std::nullopt;
  return progress;
}

std::optional<SourceProgress> progress_if_up(const Address& address, const SubscriptionSet& set) {
  try {
    return progress_at(address, set);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Capture notes each restart of the server, and until then another name for that cannot be told
// from another server.
void require_known_place(Source& source, const SubscriptionSet& set) {
  if (capture_is_installed(*source.connection)) return;
  const std::vector<StoreFacts> stores = list_stores(source.store());
  const StoreFacts* own = find_by(stores, &StoreFacts::source_id, set.source_id);
  if (own == nullptr || !own->place) return;
  throw TryLater(
      "Capture last read the source of set {} at {}, and {} is not known to be the same server. If "
      "it is, let Capture run. Otherwise give the set that address.",
      set.name, own->place->names.back(), source.connection->address().label());
}

}  // namespace

SourceUse source_use(const SubscriptionSet& set) {
  return {set.has_captured_member, set.source_id.starts_with(kFeedPrefix) ? set.source_id : ""};
}

Source::Source(const Address& address, const SourceUse& wanted)
    : connection(connect_source(address)), engine(source_engine(*connection)) {
  put_to(wanted);
}

Source::Source(const SubscriptionSet& set, const std::optional<Address>& given)
    : Source(given && !given->is_ambient() ? with_remembered_distribution(*given, set)
                                           : address_of_source(set, given),
             {false, source_use(set).feed}) {
  if (set.has_captured_member && is_distributed()) require_known_place(*this, set);
  put_to(source_use(set));
  // A database at the remembered address has taken the source's place, and the set's lineage tells
  // whether it can go on from there.
  if (connection->address().database() == Address(set.source_address).database()) return;
  if (const auto problem = place_problem()) throw UsageError("{}", *problem);
}

std::optional<std::string> Source::place_problem() const {
  if (!is_feed())
    return use.changes ? synchpoint::place_problem(*connection, Side::Source) : std::nullopt;
  // A feed's id is that of the set which writes its CCDs, if a set does.
  try {
    if (!open_control_tables(*connection, Side::Target)) return std::nullopt;
    return synchpoint::place_problem(*connection, Side::Target);
  } catch (const Error& error) {
    if (error.code() != ExitCode::Usage) throw;
    return std::nullopt;  // a reader needs no right on those tables
  }
}

void Source::put_to(const SourceUse& wanted) {
  use = wanted;
  try {
    control = is_feed() ? feed_control(*connection, use.feed) : capture_control(*connection);
    if (use.changes && !is_feed()) require_source_tables(*connection);
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;
    throw UsageError("{}: {}. {}", connection->address().label(), error.what(),
                     engine->how_to_grant_rights());
  }
}

void Source::read_columns_of(Registration& registration) const {
  if (!registration.view) registration.columns = read_columns(store(), registration.id);
}

SourceEngine& Source::store_engine() const {
  if (!is_distributed()) return *engine;
  if (!store_engine_) store_engine_ = source_engine(store());
  return *store_engine_;
}

std::string Source::unseen_by(const std::string& snapshot) const {
  if (!is_feed()) return engine->unseen_by(snapshot);
  return fmt::format("ibmsnap_commitseq > {}", parse_integer(snapshot).value_or(0));
}

Position Source::last_seen_by(const std::string& snapshot, Position after, Position through) const {
  return control->last_where(after, through, "NOT (" + unseen_by(snapshot) + ")").value_or(after);
}

std::optional<Position> Source::final_position(const std::vector<TableName>& tables) const {
  if (control->capture_is_running() || !engine->is_captured_to_the_end(tables)) return std::nullopt;
  return control->progress().synchpoint;
}

Target::Target(const Address& address, IfMissing if_missing)
    : connection(connect_target(address, if_missing)),
      engine_(target_engine(*connection)),
      store_(open_control_store(address, engine_->versions(), if_missing)) {}

void Target::require_set_lock() const {
  if (store_) store_->query("SELECT 1");
}

void Target::install_control_tables() {
  const std::string schema = store().control_table("target").schema;
  store_ ? target_engine(*store_)->create_schema(schema) : ddl.create_schema(schema);
  control.install();
  keep_dumps_working(store());
}

void Target::require_control_tables() const {
  if (open_control_tables(store(), Side::Target)) return;
  throw UsageError("{} has no sets. 'synchpoint-apply subscribe --help' tells how to make one.",
                   connection->address().label());
}

Reader Target::reader(const SubscriptionSet& set) const {
  if (!is_in_own_place_) require_own_place(store(), Side::Target);
  is_in_own_place_ = true;
  return {control.target_id(), connection->address().label(), set.qualifier, set.name,
          set.allow_expiry};
}

const SourceControl& Target::as_source() {
  if (!as_source_) as_source_ = capture_control(store());
  return *as_source_;
}

std::unique_ptr<Lock> Target::try_lock_set(const std::string& set_name) const {
  if (!store().try_lock("queue " + set_name)) return nullptr;
  return store().try_lock("set " + set_name);
}

std::unique_ptr<Lock> Target::await_set(const std::string& set_name) const {
  // A busy daemon frees the set only for moments, so it watches this second lock and gives way.
  std::unique_ptr<Lock> queue;
  std::unique_ptr<Lock> lock;
  while (!lock) {
    if (!queue) queue = await_lock(store(), "queue " + set_name, Duration(100));
    lock = await_lock(store(), "set " + set_name, std::chrono::seconds(2));
    if (!lock) log::info("waiting for the cycle of set {} to end", set_name);
  }
  return lock;
}

bool are_alike(const Source& source, const Target& target) {
  return source.connection->dialect().engine() == target.connection->dialect().engine();
}

Position await_tracer(Source& source, const std::string& tracer, Duration wait) {
  Position captured;
  for (Deadline patience(wait);; pause_for(Duration(10))) {
    if (const auto position = source.control->tracer(tracer).position) return *position;
    const Position now = source.control->progress().synchpoint;
    if (std::exchange(captured, now) != now) patience = Deadline(wait);
    if (!patience.passed()) continue;
    throw TryLater(
        "Capture has not answered, so differences cannot be told from changes in flight. See that "
        "'synchpoint-capture run' runs; if cron runs it, give a --wait that reaches its next "
        "turn.");
  }
}

Address with_remembered_distribution(Address given, const SubscriptionSet& set) {
  const Address remembered = set.source();
  if (given.distribution() != nullptr || remembered.distribution() == nullptr) return given;
  const bool has_own_store =
      given.database() != remembered.database() && tenant_of(*connect_source(given)) == Tenant::Own;
  if (!has_own_store) given.set_distribution(remembered.distribution());
  return given;
}

Address address_of_source(const SubscriptionSet& set, const std::optional<Address>& given) {
  Address remembered = set.source();
  if (!given) return remembered;
  if (given->database() == remembered.database()) return with_remembered_distribution(*given, set);
  // Nothing but its address tells such a source from another.
  if (!set.has_captured_member) return remembered;
  try {
    Address other = with_remembered_distribution(*given, set);
    const auto there = progress_at(other, set);
    if (!there) return remembered;
    if (there->epoch == set.source_epoch) return other;
    // A cold start makes a copy take the source's place, even if the original still runs.
    const auto original = progress_if_up(remembered, set);
    return original && original->epoch != there->epoch ? remembered : other;
  } catch (const Error&) {
    if (progress_if_up(remembered, set)) return remembered;
    throw;
  }
}

}  // namespace synchpoint::apply
