#include "common/source/distribute.hpp"

#include "common/base/fault_point.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/place.hpp"
#include "common/control/views.hpp"
#include "common/db/transaction.hpp"
#include "common/source/change_store.hpp"
#include "common/source/installation.hpp"
#include "common/source/register_store.hpp"
#include "common/source/registering.hpp"

namespace synchpoint::capture {
namespace {

void require_movable(Connection& source) {
  const ControlTables control(source);
  require_own_place(source, Side::Source);
  require_droppable_views(source, "source_views.sql");
  if (!control.select("uploads", "1", {}).empty() ||
      !control.select("pruncntl", "1", {{"target_server", kMasterReader}}).empty()) {
    throw UsageError(
        "a master or a replica needs its control tables beside its own. Unsubscribe the replicas "
        "first.");
  }
  if (const Registrations ccds = read_ccd_register(source); !ccds.empty()) {
    throw UsageError("the CCD {} shares the control tables that would move. Unsubscribe it first.",
                     to_string(ccds.begin()->second.source));
  }
}

// The members with that need, one on each line.
std::string members_that_need(Connection& source, StoreNeed need) {
  std::string lines;
  for (const Row row : ControlTables(source).query(
           "SELECT DISTINCT target_table, c.set_name, coalesce(target_label, c.target_server) FROM "
           "{pruncntl} c LEFT JOIN {prune_set} s ON s.target_server = c.target_server AND "
           "s.set_name = c.set_name WHERE store_need = ? ORDER BY 3, 2, 1",
           {need})) {
    Fields fields(row);
    const std::string table = fields.text();
    const std::string set = fields.text();
    lines += fmt::format("\n  {}, in set {} of {}", table, set, fields.text());
  }
  return lines;
}

void require_members_movable(Connection& source, Source& distributed) {
  if (const std::string members = members_that_need(source, StoreNeed::Source); !members.empty()) {
    throw UsageError(
        "nothing was moved, because these read a view, a subquery, or a function or type of yours, "
        "which a distribution database lacks. Subscribe them without that, or unsubscribe them:{}",
        members);
  }
  const std::string members = members_that_need(source, StoreNeed::Locale);
  if (members.empty() || distributed.engine->store_sorts_alike()) return;
  throw UsageError(
      "nothing was moved, because the distribution database has another locale than the source. "
      "Create it with the source's, for the filters and expressions on text of:{}",
      members);
}

// All but the signal table. Each step can be repeated.
void drop_store(Connection& store) {
  if (ControlTables(store).exists("register")) {
    for (const auto& [id, registration] : read_register(store)) {
      Transaction transaction(store);
      erase_registration(store, registration);
      transaction.commit();
    }
  }
  drop_stray_cd_tables(store);
  drop_capture_tables(store);
}

void drop_earlier_attempt(Connection& store) {
  if (!ControlTables(store).exists("signal")) return;
  drop_store(store);
  ControlTables(store).execute("DROP TABLE {signal}");
}

class Mover {
 public:
  Mover(Source& own, Source& distributed)
      : own_(own), distributed_(distributed), from_(*own.connection), to_(distributed.store()) {}

  void copy() {
    const Transaction snapshot(from_, Access::Snapshot);
    const Registrations old = read_whole_register(from_);
    Registrations moved = old;
    Transaction transaction(to_);
    create_store(distributed_);
    for (auto& [id, registration] : moved) make_cd_table(distributed_, registration);
    transaction.end_of_ddl();
    copy_control_tables();
    spare_the_source(to_);
    for (const auto& [id, registration] : moved) {
      if (!to_.dialect().packs_changes()) copy_table(old.at(id).cd, registration.cd);
      ControlTables(to_).update(
          "register",
          {{"cd_owner", registration.cd.schema},
           {"cd_table", registration.cd.table},
           {"fingerprint", distributed_.engine->adopt_fingerprint(registration)},
           {"cd_readers", std::nullopt},
           {"is_guarded", false}},
          {{"registration_id", id}});
    }
    ControlTables(to_).update("register", {{"is_distributed", true}}, {{"registration_id", 0}});
    claim_place(*distributed_.connection, Side::Source);
    transaction.commit();
    fault_point("distribute-after-copy");
  }

 private:
  void copy_control_tables() {
    Strings tables{"restart",      "capparms", "register",  "regcols",   "regrules",
                   "reg_left_out", "pruncntl", "prune_set", "capcommit", "cascades",
                   "capmon",       "captrace", "signal"};
    tables.emplace_back(to_.dialect().packs_changes() ? "packs" : "uow");
    for (const std::string& table : tables)
      copy_table(from_.control_table(table), to_.control_table(table));
  }

  void copy_table(const TableName& table, const TableName& into) {
    const auto shape = from_.describe(table);
    if (!shape) throw Failure("{} is missing, so it cannot be moved", to_string(table));
    own_.engine->copy_rows(*shape, to_, into);
  }

  Source& own_;
  Source& distributed_;
  Connection& from_;
  Connection& to_;
};

// An application that names its actors must be able to go on doing so.
Strings drop_signal_table(Connection& source) {
  const ControlTables control(source);
  if (!control.exists("signal")) return {};
  const std::string name = to_string(source.control_table("signal"));
  if (!control
           .query("SELECT 1 FROM {signal} WHERE 'ACTOR' IN (upper(signal_type), "
                  "upper(signal_subtype)) LIMIT 1")
           .empty())
    return {name + " stays at the source for the application's ACTOR signals, and for no others"};
  try {
    control.execute("DROP TABLE {signal}");
    return {};
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;
    return {fmt::format("its owner must still run: DROP TABLE {};", name)};
  }
}

}  // namespace

Strings move_store(Source& own, Source& distributed) {
  Connection& source = *own.connection;
  const auto definitions = lock_definitions(source);
  const auto other_definitions = lock_definitions(*distributed.connection);
  const auto capture = try_lock_capture(source);
  const auto other_capture = try_lock_capture(*distributed.connection);
  if (!capture || !other_capture)
    throw TryLater("Capture is running on {}. Stop it first.", source.address().label());
  if (capture_is_installed(source)) {
    require_movable(source);
    require_members_movable(source, distributed);
    drop_earlier_attempt(distributed.store());
    const Strings errors = texts_of(distributed.engine->check_server(), Finding::Severity::Error);
    if (!errors.empty()) throw UsageError("nothing was moved:\n  {}", join(errors, "\n  "));
    Mover(own, distributed).copy();
    // From here on the copy counts.
    ControlTables(source).remove("register", {{"registration_id", 0}});
    fault_point("distribute-after-move");
  }
  require_source_tables(*distributed.connection);
  own.engine->end_own_store();
  if (ControlTables(source).exists("restart")) drop_store(source);
  Strings notes = drop_signal_table(source);
  remove_leftovers(source);
  return notes;
}

}  // namespace synchpoint::capture
