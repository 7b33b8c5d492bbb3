// TargetControl's reads and writes of members.
#include <nlohmann/json.hpp>
#include "apply/control/target_control.hpp"
#include "common/control/rule.hpp"
#include "common/db/dialect.hpp"
#include "common/error.hpp"
#include "common/parse_json.hpp"

namespace synchpoint::apply {
namespace {

using Assignments = ControlTables::Assignments;

std::string excluded_to_json(const std::vector<ExcludedColumn>& columns) {
  nlohmann::json json = nlohmann::json::array();
  for (const ExcludedColumn& column : columns)
    json.push_back({{"id", column.id}, {"name", column.name}});
  return json.dump();
}

std::vector<ExcludedColumn> excluded_from_json(const std::string& text) {
  try {
    return map_to(parse_json(text), [](const nlohmann::json& column) {
      return ExcludedColumn{column.at("id").get<int>(), column.at("name").get<std::string>()};
    });
  } catch (const nlohmann::json::exception&) {
    throw Failure("ibmsnap_subs_membr holds '{}' where a list of excluded columns belongs", text);
  }
}

std::optional<std::string> names_to_json(const Strings& names) {
  return names.empty() ? std::nullopt : std::optional(list_to_json(names));
}

Strings read_names(Fields& fields) {
  return list_from_json(fields.optional(&Fields::text).value_or("[]"));
}

std::string name_of(RefreshMode mode) { return refresh_mode_names().at(static_cast<size_t>(mode)); }

Assignments state_values(const Member& member) {
  return {{"member_state", static_cast<char>(member.state)},
          {"refresh_mode", name_of(member.refresh_mode)},
          {"use_subset", member.use_subset}};
}

Assignments choice_values(const Member& member) {
  const auto& subset = member.subset;
  return {{"predicates", member.filter},
          {"uow_cd_predicates", member.change_filter},
          {"target_predicates", member.target_filter},
          {"key_origin", static_cast<char>(member.key_origin)},
          {"before_images", static_cast<char>(member.before_images)},
          {"refresh_order", member.refresh_order},
          {"resolver", member.resolver.name()},
          {"resolver_argument", member.resolver.argument},
          {"source_where", subset ? Param(subset->source_where) : std::nullopt},
          {"target_where", subset ? Param(subset->target_where) : std::nullopt}};
}

Assignments other_values(const Member& member) {
  return {{"source_owner", member.source.schema},
          {"source_table", member.source.table},
          {"registration_id", member.registration_id},
          {"target_structure", static_cast<int>(member.form.structure)},
          {"target_condensed", member.form.condensed},
          {"target_complete", member.form.complete},
          {"target_prefix", member.target_prefix},
          {"lowercase_names", member.lowercase_names},
          {"excluded_columns", excluded_to_json(member.excluded_columns)},
          {"created_target", member.created_target},
          {"owns_rows", member.owns_rows},
          {"refresh_ordered", member.refresh_ordered},
          {"shape_level", member.shape_level},
          {"load_synchpoint", member.load_synchpoint},
          {"load_snapshot", member.load_snapshot},
          {"stage_kind",
           member.stage_kind ? Param(static_cast<char>(*member.stage_kind)) : std::nullopt},
          {"refresh_only", member.refresh_only},
          {"refresh_result", member.refresh_result},
          {"refresh_refused", member.refresh_refused},
          {"log_table", member.log_table},
          {"view_tables", tables_to_json(member.view_tables)},
          {"ccd_registration", member.ccd_registration},
          {"reload_level", member.reload_level},
          {"recorded_synchpoint", member.recorded_synchpoint},
          {"accepted_synchpoint", member.accepted_synchpoint},
          {"upload_start", member.upload_start},
          {"upload_checked", member.upload_checked},
          {"added_columns", names_to_json(member.transition.added)},
          {"retyped_columns", names_to_json(member.transition.retyped)},
          {"columns_tracer", member.transition.tracer},
          {"pending_change", member.pending_change},
          {"former_names", tables_to_json(member.former_names)},
          {"chosen_by_rule", member.chosen_by_rule},
          {"omits_offsets", member.omits_offsets}};
}

std::optional<Subset> read_subset(Fields& fields) {
  const auto source_where = fields.optional(&Fields::text);
  const auto target_where = fields.optional(&Fields::text);
  if (!source_where || !target_where) return std::nullopt;
  return Subset{*source_where, *target_where};
}

constexpr std::string_view kMemberColumns =
    "source_owner, source_table, registration_id, target_owner, target_table, member_number, "
    "target_structure, target_condensed, target_complete, member_state, target_prefix, "
    "lowercase_names, excluded_columns, created_target, owns_rows, refresh_ordered, shape_level, "
    "load_synchpoint, load_snapshot, stage_kind, refresh_only, refresh_order, refresh_mode, "
    "use_subset, source_where, target_where, refresh_result, refresh_refused, log_table, "
    "predicates, uow_cd_predicates, target_predicates, key_origin, before_images, view_tables, "
    "ccd_registration, reload_level, recorded_synchpoint, accepted_synchpoint, "
    "resolver, resolver_argument, upload_start, upload_checked, added_columns, retyped_columns, "
    "columns_tracer, pending_change, former_names, chosen_by_rule, omits_offsets, "
    "(SELECT coerce_values FROM {subs_set} s WHERE s.set_name = {subs_membr}.set_name AND "
    "s.whos_on_first = 'S')";

Member read_member(Row row) {
  Fields fields(row);
  Member member{
      .source = fields.table_name(),
      .registration_id = fields.small_integer(),
      .target = fields.table_name(),
      .number = fields.small_integer(),
      .form = {static_cast<TargetStructure>(fields.integer()), fields.flag(), fields.flag()},
      .state = fields.code<MemberState>(),
      .target_prefix = fields.optional(&Fields::text),
      .lowercase_names = fields.flag(),
      .excluded_columns = excluded_from_json(fields.text()),
      .created_target = fields.flag(),
      .owns_rows = fields.flag(),
      .refresh_ordered = fields.flag(),
      .shape_level = fields.small_integer(),
      .load_synchpoint = fields.optional(&Fields::position),
      .load_snapshot = fields.optional(&Fields::text),
      .stage_kind = fields.optional(&Fields::code<StageKind>),
      .refresh_only = fields.flag(),
      .refresh_order = fields.optional(&Fields::integer),
      .refresh_mode = parse_refresh_mode(fields.text()).value(),
      .use_subset = fields.flag(),
      .subset = read_subset(fields),
      .refresh_result = fields.optional(&Fields::text),
      .refresh_refused = fields.flag(),
      .log_table = fields.optional(&Fields::text),
      .filter = fields.optional(&Fields::text),
      .change_filter = fields.optional(&Fields::text),
      .target_filter = fields.optional(&Fields::text),
      .key_origin = fields.code<KeyOrigin>(),
      .before_images = fields.code<BeforeImages>(),
      .view_tables = tables_from_json(fields.optional(&Fields::text)),
      .ccd_registration = fields.optional(&Fields::small_integer),
      .reload_level = fields.small_integer(),
      .recorded_synchpoint = fields.optional(&Fields::position),
      .accepted_synchpoint = fields.optional(&Fields::position),
      .resolver = {resolver_named(fields.text()), fields.optional(&Fields::text)},
      .upload_start = fields.optional(&Fields::position),
      .upload_checked = fields.optional(&Fields::position),
      .transition = {read_names(fields), read_names(fields), fields.optional(&Fields::text)},
      .pending_change = fields.optional(&Fields::text),
      .former_names = tables_from_json(fields.optional(&Fields::text)),
      .chosen_by_rule = fields.flag(),
      .omits_offsets = fields.flag(),
      .coerces_values = fields.flag()};
  member.stored = member.standing();
  return member;
}

}  // namespace

Assignments member_key(const std::string& set_name, const MemberId& member) {
  return {{"set_name", set_name},
          {"target_owner", member.target.schema},
          {"target_table", member.target.table},
          {"member_number", member.number}};
}

std::vector<Member> TargetControl::members(const std::string& set_name) const {
  return map_to(tables_.select("subs_membr", kMemberColumns, {{"set_name", set_name}},
                               "ORDER BY target_owner, target_table, member_number"),
                read_member);
}

Strings TargetControl::other_shares(const std::string& set_name, const MemberId& member) const {
  return target_.query_column(
      tables_.expand(
          "SELECT target_predicates FROM {subs_membr} WHERE target_owner = ? AND target_table = ? "
          "AND target_predicates IS NOT NULL AND (set_name <> ? OR member_number <> ?)"),
      {member.target.schema, member.target.table, set_name, member.number});
}

void TargetControl::insert_member(const SubscriptionSet& set, const Member& member) const {
  Assignments values{{"apply_qual", set.qualifier}};
  for (const Assignments& more : {member_key(set.name, member.id()), state_values(member),
                                  choice_values(member), other_values(member)}) {
    values.insert(values.end(), more.begin(), more.end());
  }
  tables_.insert("subs_membr", values);
}

void TargetControl::save_member(const std::string& set_name, Member& member) const {
  Assignments key = member_key(set_name, member.id());
  tables_.update("subs_membr", other_values(member), key);
  const Standing stored = std::exchange(member.stored, member.standing());
  key.insert(key.end(), {{"member_state", static_cast<char>(stored.state)},
                         {"refresh_mode", name_of(stored.mode)},
                         {"use_subset", stored.subset.has_value()}});
  if (stored.subset) {
    key.insert(key.end(), {{"source_where", stored.subset->source_where},
                           {"target_where", stored.subset->target_where}});
  }
  tables_.update("subs_membr", state_values(member), key);
}

void TargetControl::advance_records(const std::string& set_name, std::vector<Member>& members,
                                    Position position) const {
  bool any = false;
  for (Member& member : members) {
    if (member.state == MemberState::Parked ||
        member.recorded_synchpoint.value_or(position) >= position)
      continue;
    member.recorded_synchpoint = position;
    any = true;
  }
  if (!any) return;
  // By what was read, since the user may have parked or resumed one in SQL meanwhile.
  std::string sql =
      "UPDATE {subs_membr} SET recorded_synchpoint = ? WHERE set_name = ? AND recorded_synchpoint "
      "< ?";
  Params values{position, set_name, position};
  for (const Member& member : members) {
    if (member.state != MemberState::Parked || !member.recorded_synchpoint) continue;
    sql += " AND NOT (target_owner = ? AND target_table = ? AND member_number = ?)";
    values.insert(values.end(), {member.target.schema, member.target.table, member.number});
  }
  tables_.execute(sql, values);
}

void TargetControl::note_log_table(const std::string& set_name, const Member& member) const {
  tables_.update("subs_membr", {{"log_table", member.log_table}, {"refresh_result", std::nullopt}},
                 member_key(set_name, member.id()));
}

void TargetControl::save_choices(const std::string& set_name, Member& member) const {
  if (member.stored.subset) member.stored.subset = member.subset;
  tables_.update("subs_membr", choice_values(member), member_key(set_name, member.id()));
}

void TargetControl::rename_member(const std::string& set_name, const MemberId& from,
                                  const MemberId& to) const {
  for (const char* table : {"subs_cols", "subs_membr"}) {
    tables_.update(table, member_key(set_name, to), member_key(set_name, from));
  }
}

void TargetControl::remove_member(const std::string& set_name, const MemberId& member) const {
  for (const char* table : {"subs_cols", "subs_membr"})
    tables_.remove(table, member_key(set_name, member));
}

}  // namespace synchpoint::apply
