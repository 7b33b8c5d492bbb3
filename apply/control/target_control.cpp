#include "apply/control/target_control.hpp"

#include <nlohmann/json.hpp>

#include "common/control/layout.hpp"
#include "common/db/transaction.hpp"
#include "common/embedded_sql.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

using Assignments = ControlTables::Assignments;

Assignments member_key(const std::string& set_name, const TableName& target) {
  return {{"set_name", set_name}, {"target_owner", target.schema}, {"target_table", target.table}};
}

std::string excluded_to_json(const std::vector<ExcludedColumn>& columns) {
  nlohmann::json json = nlohmann::json::array();
  for (const ExcludedColumn& column : columns)
    json.push_back({{"id", column.id}, {"name", column.name}});
  return json.dump();
}

std::vector<ExcludedColumn> excluded_from_json(const std::string& text) {
  try {
    return map_to(nlohmann::json::parse(text), [](const nlohmann::json& column) {
      return ExcludedColumn{column.at("id").get<int>(), column.at("name").get<std::string>()};
    });
  } catch (const nlohmann::json::exception&) {
    throw Failure("ibmsnap_subs_membr holds '{}' where a list of excluded columns belongs", text);
  }
}

Assignments member_values(const Member& member) {
  return {{"source_owner", member.source.schema},
          {"source_table", member.source.table},
          {"registration_id", member.registration_id},
          {"target_structure", static_cast<int>(member.structure)},
          {"member_state", static_cast<char>(member.state)},
          {"target_prefix", member.target_prefix},
          {"lowercase_names", member.lowercase_names},
          {"excluded_columns", excluded_to_json(member.excluded_columns)},
          {"created_target", member.created_target},
          {"owns_rows", member.owns_rows},
          {"refresh_ordered", member.refresh_ordered},
          {"shape_level", member.shape_level},
          {"load_synchpoint", member.load_synchpoint},
          {"load_snapshot", member.load_snapshot}};
}

Member read_member(Row row) {
  Fields fields(row);
  return {.source = fields.table_name(),
          .registration_id = fields.small_integer(),
          .target = fields.table_name(),
          .structure = static_cast<TargetStructure>(fields.integer()),
          .state = fields.code<MemberState>(),
          .target_prefix = fields.optional(&Fields::text),
          .lowercase_names = fields.flag(),
          .excluded_columns = excluded_from_json(fields.text()),
          .created_target = fields.flag(),
          .owns_rows = fields.flag(),
          .refresh_ordered = fields.flag(),
          .shape_level = fields.small_integer(),
          .load_synchpoint = fields.optional(&Fields::position),
          .load_snapshot = fields.optional(&Fields::text)};
}

MappedColumn read_mapped_column(Row row) {
  Fields fields(row);
  return {.target_name = fields.text(),
          .expression = fields.text(),
          .is_key = fields.flag(),
          .type = column_type_from_json(fields.text()),
          .source_name = fields.optional(&Fields::text),
          .column_id = fields.optional(&Fields::small_integer),
          .dropped = fields.flag()};
}

}  // namespace

void TargetControl::install() {
  const ControlTableWords words = target_.dialect().control_table_words();
  const std::string script =
      fmt::format(fmt::runtime(embedded_sql("target_tables.sql")), fmt::arg("schema", words.schema),
                  fmt::arg("name", words.name), fmt::arg("timestamp", words.timestamp),
                  fmt::arg("serial_key", words.serial_key), fmt::arg("options", words.options));
  for (const std::string& statement : split_script(script)) target_.execute(statement);
  tables_.insert("target", {{"target_id", random_token()}, {"arch_level", kLayoutLevel}});
}

void TargetControl::drop_tables() {
  for (const char* table : {"target", "applytrail", "subs_cols", "subs_membr", "subs_set"}) {
    tables_.execute(fmt::format("DROP TABLE IF EXISTS {{{}}}", table));
  }
}

std::string TargetControl::target_id() const {
  const RowBatch rows = tables_.select("target", "target_id", {});
  if (rows.empty()) throw Failure("ibmsnap_target is empty. Restore its row from a backup.");
  return Fields(rows[0]).text();
}

std::vector<SubscriptionSet> TargetControl::sets() const {
  const RowBatch rows = tables_.query(
      "SELECT arch_level, set_name, apply_qual, activate, source_server, source_id, source_epoch, "
      "status, synchpoint, synchtime, synch_token, load_tracer, commit_count, max_synch_minutes, "
      "EXISTS (SELECT 1 FROM {subs_membr} m WHERE m.set_name = s.set_name "
      "AND m.member_state NOT IN ('L', 'P', 'D')), "
      "EXISTS (SELECT 1 FROM {subs_membr} m WHERE m.set_name = s.set_name AND m.member_state = "
      "'P') "
      "FROM {subs_set} s ORDER BY set_name");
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
                           .has_unloaded_member = fields.flag(),
                           .has_parked_member = fields.flag()};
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
  const RowBatch rows =
      tables_.select("subs_set", "synchpoint, load_tracer", {{"set_name", expected.name}},
                     target_.dialect().row_lock_clause());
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
                 {{"set_name", set.name}});
}

void TargetControl::save_progress(const SubscriptionSet& set, Timestamp started) const {
  tables_.update("subs_set",
                 {{"source_epoch", set.source_epoch},
                  {"status", static_cast<int>(set.status)},
                  {"lastrun", started},
                  {"lastsuccess", started},
                  {"synchpoint", set.synchpoint},
                  {"synchtime", set.synchtime},
                  {"synch_token", set.synch_token},
                  {"load_tracer", set.load_tracer}},
                 {{"set_name", set.name}});
}

void TargetControl::save_status(const std::string& set_name, SetStatus status) const {
  tables_.update("subs_set", {{"status", static_cast<int>(status)}}, {{"set_name", set_name}});
}

void TargetControl::remove_set(const std::string& set_name) const {
  for (const char* table : {"subs_cols", "subs_membr", "applytrail", "subs_set"}) {
    tables_.remove(table, {{"set_name", set_name}});
  }
}

std::vector<Member> TargetControl::members(const std::string& set_name) const {
  return map_to(
      tables_.select(
          "subs_membr",
          "source_owner, source_table, registration_id, target_owner, target_table, "
          "target_structure, member_state, target_prefix, lowercase_names, excluded_columns, "
          "created_target, owns_rows, refresh_ordered, shape_level, load_synchpoint, load_snapshot",
          {{"set_name", set_name}}, "ORDER BY target_owner, target_table"),
      read_member);
}

void TargetControl::insert_member(const SubscriptionSet& set, const Member& member) const {
  Assignments values = member_values(member);
  for (auto& part : member_key(set.name, member.target)) values.push_back(std::move(part));
  values.push_back({"apply_qual", set.qualifier});
  tables_.insert("subs_membr", values);
}

void TargetControl::save_member(const std::string& set_name, const Member& member) const {
  tables_.update("subs_membr", member_values(member), member_key(set_name, member.target));
}

void TargetControl::remove_member(const std::string& set_name, const TableName& target) const {
  tables_.remove("subs_cols", member_key(set_name, target));
  tables_.remove("subs_membr", member_key(set_name, target));
}

Mapping TargetControl::mapping(const std::string& set_name, const TableName& target) const {
  return map_to(tables_.select(
                    "subs_cols",
                    "target_name, expression, is_key, column_type, source_name, column_id, dropped",
                    member_key(set_name, target), "ORDER BY colno"),
                read_mapped_column);
}

void TargetControl::save_mapping(const SubscriptionSet& set, const TableName& target,
                                 const Mapping& mapping) const {
  const Strings names{"apply_qual",  "set_name",    "target_owner", "target_table",
                      "target_name", "colno",       "expression",   "is_key",
                      "column_type", "source_name", "column_id",    "dropped"};
  RowBatch rows(names.size());
  for (const MappedColumn& column : mapping) {
    add_row(rows, {set.qualifier, set.name, target.schema, target.table, column.target_name,
                   rows.size() + 1, column.expression, column.is_key, to_json(column.type),
                   column.source_name, column.column_id, column.dropped});
  }
  tables_.remove("subs_cols", member_key(set.name, target));
  target_.insert({tables_.expand("{subs_cols}"), names}, rows);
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
  const int64_t found = tables_.update(
      "subs_set", {{"status", static_cast<int>(set.status)}, {"lastrun", entry.started}},
      {{"set_name", set.name}});
  if (found > 0 && add_to_trail) add_trail(set, entry);
  transaction.commit();
}

}  // namespace synchpoint::apply
