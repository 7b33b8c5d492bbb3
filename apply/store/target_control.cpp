#include "apply/store/target_control.hpp"

#include "common/base/ranges.hpp"
#include "common/base/suggested_command.hpp"
#include "common/control/layout.hpp"
#include "common/control/place.hpp"
#include "common/control/row_mapper.hpp"
#include "common/control/views.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

// A set with replicas has a second row, for its uploads.
ControlTables::Assignments set_key(const std::string& set_name, char direction = 'S') {
  return {{"set_name", set_name}, {"whos_on_first", direction}};
}

// Whether one of the tables has a row for the set. Standard SQL cannot select a condition.
std::string set_has_row(std::string_view table, std::string_view condition = "1 = 1") {
  return fmt::format(
      "CASE WHEN EXISTS (SELECT 1 FROM {{{}}} t WHERE t.set_name = {{subs_set}}.set_name "
      "AND {}) THEN 1 ELSE 0 END",
      table, condition);
}

void timing_columns(RowMapper& column, Timing& timing) {
  char type = !timing.event_name ? 'R' : timing.sleep_minutes ? 'B' : 'E';  // relative, both, event
  int64_t minutes = timing.sleep_minutes.value_or(0);
  column("refresh_type", type);
  column("sleep_minutes", minutes);
  column("event_name", timing.event_name);
  timing.sleep_minutes = type == 'E' ? std::nullopt : std::optional(minutes);
  if (type == 'R') timing.event_name.reset();
}

void set_columns(RowMapper& column, SubscriptionSet& set) {
  column("set_name", set.name);
  column("apply_qual", set.qualifier);
  column("activate", set.active);
  column("source_server", set.source_address);
  column("distribution_server", set.distribution_address);
  column("source_id", set.source_id);
  column("source_epoch", set.source_epoch);
  column("status", set.status);
  column("synchpoint", set.synchpoint);
  column("synchtime", set.synchtime);
  column("complete_time", set.complete_time);
  column("synch_token", set.synch_token);
  column("load_tracer", set.load_tracer);
  column("commit_count", set.commit_count);
  column("max_synch_minutes", set.max_synch_minutes);
  column("recopy_seconds", set.recopy_seconds);
  column("validate_minutes", set.validate_minutes);
  column("auto_repair", set.auto_repair);
  column("next_validation", set.next_validation);
  column("lastsuccess", set.last_success);
  column("last_event", set.last_event);
  column("allow_expiry", set.allow_expiry);
  column("fire_triggers", set.fire_triggers);
  column("whole_schema", set.whole_schema);
  column("way_back", set.is_way_back);
  column("arch_level", set.layout_level);
  timing_columns(column, set.timing);
}

// With what the set's other rows say of it.
void set_columns_to_read(RowMapper& column, SubscriptionSet& set) {
  set_columns(column, set);
  column(set_has_row("subs_stmts"), set.has_statements);
  column(set_has_row("subs_rules"), set.has_rules);
  column(set_has_row("subs_membr", "member_state NOT IN ('L', 'P', 'D')"), set.has_unloaded_member);
  column(set_has_row("subs_membr", "member_state = 'P'"), set.has_parked_member);
  column(set_has_row("subs_membr", "refresh_only = 'Y' AND member_state <> 'P'"),
         set.has_refresh_only_member);
  column(set_has_row("subs_membr", "refresh_only = 'N'"), set.has_captured_member);
  column(set_has_row("subs_membr", "ccd_registration IS NOT NULL"), set.has_registered_ccd);
  column(
      "(SELECT COALESCE(synchpoint, 0) FROM {subs_set} f WHERE f.set_name = {subs_set}.set_name "
      "AND f.whos_on_first = 'F')",
      set.uploaded);
}

using Set = SubscriptionSet;

}  // namespace

void TargetControl::install() {
  tables_.run_script("target_tables.sql");
  tables_.remove("applyparms", {});  // of an installation that was interrupted
  tables_.insert("applyparms", {{"only_row", true}});
  create_views(target_, "target_views.sql");
  tables_.insert("target", {{"target_id", random_token()}, {"arch_level", kLayoutLevel}});
  claim_place(target_, Side::Target);
}

void TargetControl::drop_tables() {
  drop_views(target_, "target_views.sql");
  for (const char* table :
       {"target",        "skips",         "logtables",    "validations", "subs_report",
        "applymon",      "applyrun",      "applyparms",   "applytrail",  "load_parts",
        "history_notes", "subs_left_out", "subs_waiting", "subs_masks",  "subs_objects",
        "subs_drift",    "cutovers",      "subs_rules",   "subs_stmts",  "subs_event",
        "subs_cols",     "subs_membr",    "subs_set"}) {
    tables_.execute(fmt::format("DROP TABLE IF EXISTS {{{}}}", table));
  }
}

std::string TargetControl::target_id() const {
  const RowBatch rows = tables_.select("target", "target_id", {});
  if (rows.empty()) throw Failure("ibmsnap_target is empty. Restore its row from a backup.");
  return Fields(rows[0]).text();
}

std::vector<SubscriptionSet> TargetControl::sets() const {
  std::vector<Set> all = read_records(tables_, "subs_set", set_columns_to_read,
                                      {{"whos_on_first", 'S'}}, "ORDER BY set_name");
  for (const Set& set : all) {
    require_known_level(target_, set.layout_level);
    note_set(set.name, set.source_address);
  }
  return all;
}

SubscriptionSet TargetControl::require_set(const std::string& name) const {
  const std::vector<SubscriptionSet> all = sets();
  if (const SubscriptionSet* set = find_by(all, &SubscriptionSet::name, name)) return *set;
  throw UsageError(
      "{} has no set named {}.{} 'synchpoint-apply subscribe --help' tells how to make one.",
      target_.address().label(), name, suggestion(name, map_to(all, &SubscriptionSet::name)));
}

void TargetControl::fence(const SubscriptionSet& expected) const {
  const std::string_view locking = target_.dialect().row_lock_clause();
  if (locking.empty()) {
    tables_.execute(
        "UPDATE {subs_set} SET status = status WHERE set_name = ? AND whos_on_first = 'S'",
        {expected.name});
  }
  const RowBatch rows =
      tables_.select("subs_set", "synchpoint, load_tracer", set_key(expected.name), locking);
  if (!rows.empty()) {
    Fields fields(rows[0]);
    if (fields.optional(&Fields::position) == expected.synchpoint &&
        fields.optional(&Fields::text) == expected.load_tracer) {
      return;
    }
  }
  throw TryLater("another program has changed set {} meanwhile", expected.name);
}

void TargetControl::insert_set(const SubscriptionSet& set) const {
  tables_.remove("cutovers", {{"set_name", set.name}});
  tables_.insert("subs_set", values_of(set_columns, set, &Set::qualifier, &Set::name,
                                       &Set::source_address, &Set::distribution_address,
                                       &Set::source_id, &Set::source_epoch, &Set::layout_level));
}

void TargetControl::save_source(SubscriptionSet set) const {
  set.status = SetStatus::Succeeded;
  tables_.update("subs_set",
                 values_of(set_columns, set, &Set::source_address, &Set::distribution_address,
                           &Set::source_id, &Set::source_epoch, &Set::synchpoint, &Set::synch_token,
                           &Set::load_tracer, &Set::status),
                 set_key(set.name));
}

void TargetControl::save_progress(const SubscriptionSet& set, Timestamp started) const {
  tables_.update("subs_set",
                 values_of(set_columns, set, &Set::source_epoch, &Set::status, &Set::last_success,
                           &Set::last_event, &Set::synchpoint, &Set::synchtime, &Set::complete_time,
                           &Set::synch_token, &Set::load_tracer) +
                     ControlTables::Assignments{{"lastrun", started}},
                 set_key(set.name));
}

void TargetControl::save_upload(const SubscriptionSet& set, const std::string& replica_id,
                                std::optional<Timestamp> synchtime) const {
  ControlTables::Assignments key = set_key(set.name, 'F');
  const Timestamp now = current_time();
  ControlTables::Assignments values{{"source_server", target_.address().label()},
                                    {"source_id", replica_id},
                                    {"synchpoint", set.uploaded},
                                    {"synchtime", synchtime},
                                    {"lastrun", now},
                                    {"lastsuccess", now}};
  if (tables_.update("subs_set", values, key) > 0) return;
  values.insert(values.end(), key.begin(), key.end());
  values.insert(values.end(), {{"apply_qual", set.qualifier}, {"arch_level", kLayoutLevel}});
  tables_.insert("subs_set", values);
}

void TargetControl::remove_upload(const std::string& set_name) const {
  tables_.remove("subs_set", set_key(set_name, 'F'));
}

void TargetControl::save_status(const std::string& set_name, SetStatus status) const {
  tables_.update("subs_set", {{"status", status}}, set_key(set_name));
}

void TargetControl::save_timing(const std::string& set_name, const Timing& timing) const {
  tables_.update("subs_set", values_of(timing_columns, timing), set_key(set_name));
}

void TargetControl::save_active(const std::string& set_name, bool is_active) const {
  tables_.update("subs_set", {{"activate", is_active ? 1 : 0}}, set_key(set_name));
}

void TargetControl::turn_on(const std::string& set_name, const char* setting) const {
  tables_.update("subs_set", {{setting, true}}, set_key(set_name));
}

void TargetControl::save_validation_schedule(const SubscriptionSet& set) const {
  tables_.update("subs_set",
                 {{"validate_minutes", set.validate_minutes},
                  {"auto_repair", set.auto_repair},
                  {"next_validation", std::nullopt}},
                 set_key(set.name));
}

void TargetControl::put_off_validation(const std::string& set_name, Timestamp until) const {
  tables_.update("subs_set", {{"next_validation", until}}, set_key(set_name));
}

void TargetControl::remove_set(const std::string& set_name) const {
  for (const char* table : {"subs_cols", "subs_membr", "subs_stmts", "subs_rules", "subs_left_out",
                            "subs_waiting", "subs_masks", "subs_drift", "applytrail", "applymon",
                            "subs_report", "validations", "subs_set"}) {
    tables_.remove(table, {{"set_name", set_name}});
  }
}

void TargetControl::add_trail(const SubscriptionSet& set, const TrailEntry& entry) const {
  tables_.insert("applytrail", {{"apply_qual", set.qualifier},
                                {"set_name", set.name},
                                {"status", set.status},
                                {"full_refresh", entry.full_refresh},
                                {"set_inserted", entry.rows.inserted},
                                {"set_updated", entry.rows.updated},
                                {"set_deleted", entry.rows.deleted},
                                {"set_reworked", entry.rows.reworked},
                                {"set_rejected_trxs", entry.rejected},
                                {"whos_on_first", entry.is_upload ? 'F' : 'S'},
                                {"lastrun", entry.started},
                                {"endtime", current_time()},
                                {"source_conn_time", entry.source_connected},
                                {"synchpoint", set.synchpoint},
                                {"synchtime", set.synchtime},
                                {"target_table", entry.target_table},
                                {"\"sqlstate\"", entry.sqlstate},
                                {"apperrm", entry.message}});
}

void TargetControl::record_failure(SubscriptionSet set, const TrailEntry& entry,
                                   bool add_to_trail) const {
  set.status = SetStatus::Failed;
  Transaction transaction(target_);
  const int64_t found = tables_.update("subs_set",
                                       {{"status", set.status},
                                        {"lastrun", entry.started},
                                        {"last_error", entry.message},
                                        {"last_error_time", entry.started}},
                                       set_key(set.name));
  if (found > 0 && add_to_trail) add_trail(set, entry);
  transaction.commit();
}

}  // namespace synchpoint::apply
