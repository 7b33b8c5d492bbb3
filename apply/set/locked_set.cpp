#include "apply/set/locked_set.hpp"

#include "apply/store/ccd_progress.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {
namespace {

// The states may stand apart, or run together.
bool accepts(std::string list, const std::string& sqlstate) {
  constexpr size_t kStateLength = 5;
  std::erase_if(list, [](unsigned char c) { return std::isalnum(c) == 0; });
  for (size_t at = 0; at < list.size(); at += kStateLength) {
    if (to_upper(list.substr(at, kStateLength)) == sqlstate) return true;
  }
  return false;
}

// Its savepoint is gone if it has committed, as DDL does on MariaDB.
void run_within_transaction(Connection& connection, const std::string& sql,
                            const std::string& name) {
  Savepoint savepoint(connection);
  connection.execute(sql);
  try {
    savepoint.keep();
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw Failure("{} ended the cycle's transaction. Change or delete it.", name);
  }
}

}  // namespace

void LockedSet::report(const Member& member, const std::string& message) const {
  log::warning("set {}: {}: {}", name(), to_string(member.target), message);
  SubscriptionSet sound = row;
  sound.status = SetStatus::Succeeded;
  target.control.add_trail(sound, {.started = trail.started,
                                   .source_connected = trail.source_connected,
                                   .target_table = to_string(member.target),
                                   .message = message});
}

void LockedSet::begin_writing(bool does_work) const {
  target.session.begin_writing();
  if (!does_work) return;
  if (row.has_replicas()) target.as_source().begin_own_writes(reader().origin());
  run_statements(Moment::TargetBefore, *target.connection);
}

void LockedSet::record(SubscriptionSet next, bool did_work) {
  if (has_lost_rows(target, row)) {
    throw Failure(
        "a server of {} lacks rows that were written to it, as after a restore from backup. To "
        "copy them again, run: synchpoint-apply refresh --set {}",
        target.connection->address().label(), shell_word(name()));
  }
  if (target.versions != nullptr && next.synchpoint && next.synchpoint != row.synchpoint)
    target.versions->publish(name(), *next.synchpoint, next.synchtime);
  row = std::move(next);
  // An interval counts from the end of the last turn, and not from a refresh or a block within one.
  if (row.timing.is_continuous()) row.last_success = trail.started;
  target.control.save_progress(row, trail.started);
  publish_ccds(target.store(), row, members);
  if (!did_work) return;
  target.control.add_trail(row, trail);
  // Last, so that a statement which commits by itself still commits the rows with their position.
  run_statements(Moment::TargetAfter, *target.connection);
  if (row.has_replicas()) target.as_source().end_own_writes(reader().origin());
}

void LockedSet::run_statements(Moment moment, Connection& database) const {
  if (!row.has_statements) return;
  const RowBatch rows =
      ControlTables(target.store())
          .select("subs_stmts", "stmt_number, sql_stmt, accept_sqlstates",
                  {{"set_name", row.name}, {"before_or_after", moment}}, "ORDER BY stmt_number");
  for (const Row each : rows) {
    Fields fields(each);
    const std::string label = fmt::format("statement {} {} of ibmsnap_subs_stmts",
                                          static_cast<char>(moment), fields.integer());
    const std::string sql = fields.text();
    const bool at_source = moment == Moment::SourceBefore || moment == Moment::SourceAfter;
    try {
      database.dialect().with_users_names(database, [&] {
        if (at_source) {
          database.execute(sql);
        } else {
          run_within_transaction(database, sql, label);
        }
      });
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      if (!at_source && !database.dialect().has_savepoints()) {
        throw DatabaseError(
            Fault::Other, error.sqlstate(),
            fmt::format("{} failed: {}. Mend it: with standard SQL no error can be accepted.",
                        label, error.what()));
      }
      if (!accepts(fields.text(), error.sqlstate())) {
        throw DatabaseError(
            Fault::Other, error.sqlstate(),
            fmt::format("{} failed: {}. Mend it, or add {} to its accept_sqlstates.", label,
                        error.what(), error.sqlstate()));
      }
      log::debug("set {}: {}: accepted {}", row.name, label, error.what());
    }
  }
}

bool has_lost_rows(const Target& target, const SubscriptionSet& set) {
  return target.versions != nullptr && set.synchpoint &&
         target.versions->published(set.name) < set.synchpoint;
}

SubscriptionSet moved_to(const Source& source, SubscriptionSet row, Position position) {
  const std::vector<CaptureCommit> holder = source.control->commits_from(position, 1);
  if (holder.empty())
    throw TryLater("ibmsnap_capcommit has no row for position {}", position.value);
  row.status = SetStatus::Succeeded;
  row.synchpoint = position;
  row.synch_token = holder.front().token;
  row.synchtime = holder.front().synchtime;
  if (position != holder.front().last) {
    if (const auto time = source.control->commit_time(position)) row.synchtime = time;
  }
  return row;
}

void publish_prune_point(const Source& source, const LockedSet& set) {
  const SourceControl& control = *source.control;
  const Reader reader = set.reader();
  if (!control.takes_reports(reader)) return;
  if (any_of(set.members, &Member::keeps_changes)) control.keep_for_histories(reader, set.members);
  if (control.save_prune_point(reader, set.row)) return control.prune_changes();
  // Someone has deleted the set's rows. If CD rows went meanwhile, the next cycle sees the gap.
  Transaction transaction(source.store());
  control.enrol_and_start(reader, set.members);
  control.save_prune_point(reader, set.row);
  transaction.commit();
}

}  // namespace synchpoint::apply
