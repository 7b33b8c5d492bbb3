#include "apply/control/target_control.hpp"

#include "common/control/layout.hpp"
#include "common/control/place.hpp"
#include "common/control/views.hpp"
#include "common/db/transaction.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

Timing read_timing(Fields& fields) {
  const char type = fields.code<char>();
  Timing timing{fields.integer(), fields.optional(&Fields::text)};
  if (type == 'E') timing.sleep_minutes.reset();
  if (type == 'R') timing.event_name.reset();
  return timing;
}

// A set with replicas has a second row, for its uploads.
ControlTables::Assignments set_key(const std::string& set_name, char direction = 'S') {
  return {{"set_name", set_name}, {"whos_on_first", direction}};
}

// Whether one of the tables has a row for the set `s`. Standard SQL cannot select a condition.
std::string set_has_row(std::string_view table, std::string_view condition = "1 = 1") {
  return fmt::format(
      "CASE WHEN EXISTS (SELECT 1 FROM {{{}}} t WHERE t.set_name = s.set_name AND {}) "
      "THEN 1 ELSE 0 END",
      table, condition);
}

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
       {"target", "skips", "logtables", "validations", "subs_report", "applymon", "applyrun",
        "applyparms", "applytrail", "load_parts", "history_notes", "subs_left_out", "subs_rules",
        "subs_stmts", "subs_event", "subs_cols", "subs_membr", "subs_set"}) {
    tables_.execute(fmt::format("DROP TABLE IF EXISTS {{{}}}", table));
  }
}

std::string TargetControl::target_id() const {
  const RowBatch rows = tables_.select("target", "target_id", {});
  if (rows.empty()) throw Failure("ibmsnap_target is empty. Restore its row from a backup.");
  return Fields(rows[0]).text();
}

std::vector<SubscriptionSet> TargetControl::sets() const {
  const std::string members_that =
      join(Strings{"member_state NOT IN ('L', 'P', 'D')", "member_state = 'P'",
                   "refresh_only = 'Y' AND member_state <> 'P'", "refresh_only = 'N'",
                   "ccd_registration IS NOT NULL"},
           ", ", [](const std::string& condition) { return set_has_row("subs_membr", condition); });
  const RowBatch rows = tables_.query(
      "SELECT arch_level, set_name, apply_qual, activate, source_server, source_id, source_epoch, "
      "status, synchpoint, synchtime, synch_token, load_tracer, commit_count, max_synch_minutes, "
      "recopy_seconds, validate_minutes, auto_repair, next_validation, refresh_type, "
      "sleep_minutes, event_name, lastsuccess, last_event, allow_expiry, " +
      set_has_row("subs_stmts") + ", " + set_has_row("subs_rules") + ", " + members_that +
      ", (SELECT COALESCE(synchpoint, 0) FROM {subs_set} f WHERE f.set_name = s.set_name AND "
      "f.whos_on_first = 'F') FROM {subs_set} s WHERE whos_on_first = 'S' ORDER BY set_name");
  return map_to(rows, [this](Row row) {
    Fields fields(row);
    require_known_level(target_, fields.integer());
    return SubscriptionSet{.name = fields.text(),
                           .qualifier = fields.text(),
                           .active = fields.flag(),
                           .source_address = fields.text(),
                           .source_id = fields.text(),
                           .source_epoch = fields.optional(&Fields::text),
                           .status = static_cast<SetStatus>(fields.integer()),
                           .synchpoint = fields.optional(&Fields::position),
                           .synchtime = fields.optional(&Fields::time),
                           .synch_token = fields.optional(&Fields::text),
                           .load_tracer = fields.optional(&Fields::text),
                           .commit_count = fields.optional(&Fields::integer),
                           .max_synch_minutes = fields.optional(&Fields::integer),
                           .recopy_seconds = fields.integer(),
                           .validate_minutes = fields.optional(&Fields::integer),
                           .auto_repair = fields.flag(),
                           .next_validation = fields.optional(&Fields::time),
                           .timing = read_timing(fields),
                           .last_success = fields.optional(&Fields::time),
                           .last_event = fields.optional(&Fields::time),
                           .allow_expiry = fields.flag(),
                           .has_statements = fields.flag(),
                           .has_rules = fields.flag(),
                           .has_unloaded_member = fields.flag(),
                           .has_parked_member = fields.flag(),
                           .has_refresh_only_member = fields.flag(),
                           .has_captured_member = fields.flag(),
                           .has_registered_ccd = fields.flag(),
                           .uploaded = fields.optional(&Fields::position)};
  });
}

SubscriptionSet TargetControl::require_set(const std::string& name) const {
  const std::vector<SubscriptionSet> all = sets();
  if (const SubscriptionSet* set = find_by(all, &SubscriptionSet::name, name)) return *set;
  throw UsageError("{} has no set named {}.{} 'synchpoint-apply subscribe' makes one.",
                   target_.address().label(), name,
                   suggestion(name, map_to(all, &SubscriptionSet::name)));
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
  tables_.insert("subs_set", {{"apply_qual", set.qualifier},
                              {"set_name", set.name},
                              {"source_server", set.source_address},
                              {"source_id", set.source_id},
                              {"source_epoch", set.source_epoch},
                              {"arch_level", kLayoutLevel}});
}

void TargetControl::save_source(const SubscriptionSet& set) const {
  tables_.update("subs_set",
                 {{"source_server", set.source_address},
                  {"source_id", set.source_id},
                  {"source_epoch", set.source_epoch},
                  {"synchpoint", set.synchpoint},
                  {"synch_token", set.synch_token},
                  {"load_tracer", set.load_tracer},
                  {"status", static_cast<int>(SetStatus::Succeeded)}},
                 set_key(set.name));
}

void TargetControl::save_progress(const SubscriptionSet& set, Timestamp started) const {
  tables_.update("subs_set",
                 {{"source_epoch", set.source_epoch},
                  {"status", static_cast<int>(set.status)},
                  {"lastrun", started},
                  {"lastsuccess", set.last_success},
                  {"last_event", set.last_event},
                  {"synchpoint", set.synchpoint},
                  {"synchtime", set.synchtime},
                  {"synch_token", set.synch_token},
                  {"load_tracer", set.load_tracer}},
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
  tables_.update("subs_set", {{"status", static_cast<int>(status)}}, set_key(set_name));
}

void TargetControl::save_timing(const std::string& set_name, const Timing& timing) const {
  const char type = !timing.event_name ? 'R' : timing.sleep_minutes ? 'B' : 'E';
  tables_.update("subs_set",
                 {{"refresh_type", type},
                  {"sleep_minutes", timing.sleep_minutes.value_or(0)},
                  {"event_name", timing.event_name}},
                 set_key(set_name));
}

void TargetControl::allow_expiry(const std::string& set_name) const {
  tables_.update("subs_set", {{"allow_expiry", true}}, set_key(set_name));
}

void TargetControl::coerce_values(const std::string& set_name) const {
  tables_.update("subs_set", {{"coerce_values", true}}, set_key(set_name));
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
                            "applytrail", "applymon", "subs_report", "validations", "subs_set"}) {
    tables_.remove(table, {{"set_name", set_name}});
  }
}

void TargetControl::add_trail(const SubscriptionSet& set, const TrailEntry& entry) const {
  tables_.insert("applytrail", {{"apply_qual", set.qualifier},
                                {"set_name", set.name},
                                {"status", static_cast<int>(set.status)},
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
                                       {{"status", static_cast<int>(set.status)},
                                        {"lastrun", entry.started},
                                        {"last_error", entry.message},
                                        {"last_error_time", entry.started}},
                                       set_key(set.name));
  if (found > 0 && add_to_trail) add_trail(set, entry);
  transaction.commit();
}

}  // namespace synchpoint::apply
