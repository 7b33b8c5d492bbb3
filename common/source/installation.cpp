#include "common/source/installation.hpp"

#include "common/control/control_tables.hpp"
#include "common/control/layout.hpp"
#include "common/control/neighbours.hpp"
#include "common/control/place.hpp"
#include "common/control/stores.hpp"
#include "common/control/views.hpp"
#include "common/db/transaction.hpp"
#include "common/source/register_editor.hpp"
#include "common/source/register_store.hpp"
#include "common/source/restart.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kPatience = std::chrono::seconds(30);

// One transaction; or, with a distribution database, one at each end. The source's commits first:
// Capture mends a registration whose table is not logged, but knows of no table without one.
class DefiningTransaction {
 public:
  explicit DefiningTransaction(const Source& source) : at_store_(source.store()) {
    if (source.connection->is_distributed()) at_source_.emplace(*source.connection);
  }

  void end_of_ddl() { at_store_.end_of_ddl(); }
  void commit() {
    if (at_source_) at_source_->commit();
    at_store_.commit();
  }

 private:
  Transaction at_store_;
  std::optional<Transaction> at_source_;
};

// In the caller's transaction.
void rename_in_register(Source& source, const std::map<int, TableName>& new_names) {
  Connection& connection = source.store();
  const Restart restart = lock_restart(connection);
  Registrations all = read_whole_register(connection);
  RegisterEditor editor(connection, *source.engine, all, restart.max_commitseq);
  editor.rename(new_names);
  if (editor.save()) raise_register_level(connection);
}

void forget_sets_without_members(Connection& source) {
  ControlTables(source).execute(
      "DELETE FROM {prune_set} WHERE NOT EXISTS (SELECT 1 FROM {pruncntl} m WHERE "
      "m.target_server = {prune_set}.target_server AND m.set_name = {prune_set}.set_name)");
}

bool feeds_a_history(Connection& source, const TableName& table) {
  return !ControlTables(source)
              .query(
                  "SELECT 1 FROM {pruncntl} WHERE source_owner = ? AND source_table = ? AND "
                  "kept_synchpoint IS NOT NULL AND target_server <> ?",
                  {table.schema, table.table, kMasterReader})
              .empty();
}

// Frees the name for a new registration. One whose table is gone stays under another, if a history
// may still need its last changes.
void make_way(Source& source, const TableName& name, const std::optional<Registration>& replaced) {
  Connection& connection = source.store();
  const RowBatch holders =
      ControlTables(connection)
          .select("register", "registration_id",
                  {{"source_owner", name.schema}, {"source_table", name.table}});
  const int holder = holders.empty() ? 0 : Fields(holders[0]).small_integer();
  if (holder != (replaced ? replaced->id : 0)) throw NameTaken(name);
  if (!replaced) return;
  if (replaced->state == RegistrationState::Dropped && feeds_a_history(connection, name))
    return rename_in_register(source, {{replaced->id, replaced->displaced_name()}});
  source.engine->stop_logging(*replaced);
  erase_registration(connection, *replaced);
}

void remove_registration(Source& source, const Registration& registration) {
  Connection& connection = source.store();
  Strings left_to_owner;
  retry_while_busy(registration.source, [&] {
    DefiningTransaction transaction(source);
    lock_restart(connection);
    left_to_owner = source.engine->stop_logging(registration);
    erase_registration(connection, registration);
    ControlTables(connection)
        .remove("pruncntl", {{"source_owner", registration.source.schema},
                             {"source_table", registration.source.table}});
    transaction.commit();
  });
  if (!left_to_owner.empty()) {
    log::warning("the owner of {} must still run: {};", to_string(registration.source),
                 join(left_to_owner, "; "));
  }
}

}  // namespace

std::unique_ptr<Lock> lock_definitions(Connection& source) {
  auto lock = await_lock(source.store(), kDefinitionsLock, kPatience);
  if (!lock) throw TryLater("another register or unregister is at work. Try again when it ends.");
  if (!source.is_distributed()) return lock;
  // A new source may have taken the free store that this one had chosen.
  const int number = source.store().address().store_number();
  find_store(source, source.store());
  if (source.store().address().store_number() != number)
    throw TryLater("another source has come to the distribution database just now. Try again.");
  return lock;
}

std::unique_ptr<Lock> try_lock_capture(Connection& source) {
  return await_lock(source.store(), kCaptureLock, kDyingSessionWait);
}

void create_store(Source& source) {
  source.engine->install();
  create_views(source.store(), "source_views.sql");
  if (!source.store().is_remote_store()) keep_dumps_working(source.store());
}

void install(Source& source) {
  const ControlTables control(source.store());
  DefiningTransaction transaction(source);
  create_store(source);
  transaction.end_of_ddl();
  control.insert("capparms", {{"only_row", true}});
  if (source.connection->is_distributed()) spare_the_source(source.store());
  control.insert("restart",
                 {{"source_id", random_token()}, {"epoch", random_token()}, {"max_commitseq", 0}});
  control.insert("register", {{"registration_id", 0},
                              {"source_owner", ""},
                              {"source_table", ""},
                              {"global_record", true},
                              {"synchpoint", 0},
                              {"is_distributed", source.connection->is_distributed()},
                              {"arch_level", kLayoutLevel}});
  claim_place(*source.connection, Side::Source);
  transaction.commit();
}

void spare_the_source(Connection& store) {
  ControlTables(store).update("capparms", {{"commit_interval", 200}}, {{"commit_interval", 10}});
}

void start_log_once(Source& source) {
  if (read_restart(source.store()).log_position) return;
  const std::string position = source.engine->start_log();
  ControlTables(source.store()).update("restart", {{"log_position", position}}, {});
}

void rename_registrations(Source& source, const std::map<int, TableName>& new_names) {
  Transaction transaction(source.store());
  rename_in_register(source, new_names);
  transaction.commit();
}

Strings store_registration(Source& source, Registration& planned,
                           const std::optional<Registration>& replaced) {
  Connection& connection = source.store();
  if (!connection.dialect().ddl_is_transactional()) make_cd_table(source, planned);
  DefiningTransaction transaction(source);
  lock_restart(connection);
  make_way(source, planned.source, replaced);
  Strings notes = create_registration(source, planned);
  follow_cd_rights(connection, planned.id);
  transaction.commit();
  if (replaced) drop_stray_cd_tables(connection);
  return notes;
}

void remove_registrations(Source& source, const std::vector<Registration>& registrations) {
  Connection& connection = source.store();
  for (const Registration& registration : registrations) remove_registration(source, registration);
  if (!registrations.empty()) forget_sets_without_members(connection);
  drop_stray_cd_tables(connection);
}

void give_new_id(Connection& source) {
  const ControlTables control(source);
  Transaction transaction(source);
  control.update("restart", {{"source_id", random_token()}}, {});
  // The readers of its CCDs do not go by that id.
  control.execute(
      "DELETE FROM {pruncntl} WHERE EXISTS (SELECT 1 FROM {register} r WHERE r.source_structure = "
      "1 AND r.source_owner = {pruncntl}.source_owner AND r.source_table = "
      "{pruncntl}.source_table)");
  forget_sets_without_members(source);
  for (const char* table : {"uploads", "unsettled"}) control.remove(table, {});
  claim_place(source, Side::Source);
  transaction.commit();
}

void uninstall(Source& source) {
  std::vector<Registration> all;
  if (capture_is_installed(*source.connection)) {
    require_droppable_views(source.store(), "source_views.sql");
    for (auto& [id, registration] : read_whole_register(source.store()))
      all.push_back(std::move(registration));
  }
  remove_registrations(source, all);
  source.engine->uninstall();
  remove_leftovers(source.store());
}

void retry_while_busy(const TableName& table, const std::function<void()>& attempt) {
  const Deadline limit(kPatience);
  Backoff backoff(Duration(200), std::chrono::seconds(2));
  for (bool first = true;; first = false) {
    try {
      return attempt();
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Contention) throw;
      if (limit.passed()) {
        throw TryLater("{} is locked by a long transaction ({}). Try again when that has ended.",
                       to_string(table), error.what());
      }
      if (first) log::info("waiting for the transactions that use {}", to_string(table));
      pause_for(backoff.next());
    }
  }
}

}  // namespace synchpoint::capture
