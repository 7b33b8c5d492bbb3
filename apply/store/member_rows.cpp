// TargetControl's reads and writes of members and their mappings.
#include "apply/store/known_masks.hpp"
#include "apply/store/target_control.hpp"
#include "common/base/error.hpp"
#include "common/base/json.hpp"
#include "common/control/row_mapper.hpp"
#include "common/control/rule.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

using Assignments = ControlTables::Assignments;

std::string excluded_to_json(const std::vector<ExcludedColumn>& columns) {
  nlohmann::json json = nlohmann::json::array();
  for (const ExcludedColumn& column : columns)
    json.push_back({{"id", column.id}, {"name", column.name}});
  return dump_json(json);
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

Strings names_from_json(const std::optional<std::string>& json) {
  return list_from_json(json.value_or("[]"));
}

std::string name_of(RefreshMode mode) { return refresh_mode_names().at(static_cast<size_t>(mode)); }

// The columns of ibmsnap_subs_membr, in groups by who writes them.

void key_columns(RowMapper& column, MemberId& id) {
  column("target_owner", id.target.schema);
  column("target_table", id.target.table);
  column("member_number", id.number);
}

// Apply writes these, but an order that the user has given in SQL goes first.
void state_columns(RowMapper& column, Member& member) {
  MemberState state = member.state;
  column("member_state", state);
  life::restore(member, state);
  column("refresh_mode", member.refresh_mode, name_of,
         [](const std::string& name) { return parse_refresh_mode(name).value(); });
  column("use_subset", member.use_subset);
}

void subset_columns(RowMapper& column, Member& member) {
  std::optional<std::string> source_where;
  std::optional<std::string> target_where;
  if (member.subset) {
    source_where = member.subset->source_where;
    target_where = member.subset->target_where;
  }
  column("source_where", source_where);
  column("target_where", target_where);
  if (source_where && target_where) member.subset = Subset{*source_where, *target_where};
}

// Only the user changes these.
void choice_columns(RowMapper& column, Member& member) {
  column("predicates", member.filter);
  column("uow_cd_predicates", member.change_filter);
  column("target_predicates", member.target_filter);
  column("key_origin", member.key_origin);
  column("before_images", member.before_images);
  column("refresh_order", member.refresh_order);
  column("keep_dropped", member.keeps_dropped_columns);
  column("exact_text", member.has_exact_text);
  column("order_by", member.layout.order_by);
  column("partition_by", member.layout.partition_by);
  column(
      "resolver", member.resolver.kind,
      [](Resolver::Kind kind) { return std::string(Resolver{kind}.name()); }, resolver_named);
  column("keys_apart", member.keys_apart);
  column("resolver_argument", member.resolver.argument);
  subset_columns(column, member);
}

void other_columns(RowMapper& column, Member& member) {
  column("source_owner", member.source.schema);
  column("source_table", member.source.table);
  column("registration_id", member.registration_id);
  TargetKind::Code code = member.kind->code();
  column("target_structure", code.structure);
  column("target_condensed", code.condensed);
  column("target_complete", code.complete);
  member.kind = &kind_coded(code);
  column("target_prefix", member.target_prefix);
  column("lowercase_names", member.lowercase_names);
  column("created_target", member.created_target);
  column("owns_rows", member.owns_rows);
  column("refresh_ordered", member.refresh_ordered);
  column("shape_level", member.shape_level);
  column("load_synchpoint", member.load_synchpoint);
  column("load_snapshot", member.load_snapshot);
  column("stage_kind", member.stage_kind);
  column("stage_scope", member.stage_scope);
  column("missed_cascade", member.missed_cascade);
  column("refresh_only", member.refresh_only);
  column("refresh_result", member.refresh_result);
  column("refresh_refused", member.refresh_refused);
  column("log_table", member.log_table);
  column("ccd_registration", member.ccd_registration);
  column("reload_level", member.reload_level);
  column(
      "row_detail", member.row_detail,
      [](std::optional<RowDetail> detail) {
        return detail ? std::optional(code_of(*detail)) : std::nullopt;
      },
      [](std::optional<char> letter) {
        return letter ? std::optional(row_detail_coded(*letter)) : std::nullopt;
      });
  column("store_need", member.store_need);
  column("reread_synchpoint", member.reread_synchpoint);
  column("recorded_synchpoint", member.recorded_synchpoint);
  column("accepted_synchpoint", member.accepted_synchpoint);
  column("upload_start", member.upload_start);
  column("upload_checked", member.upload_checked);
  column("columns_tracer", member.transition.tracer);
  column("pending_change", member.pending_change);
  column("chosen_by_rule", member.chosen_by_rule);
  column("omits_offsets", member.omits_offsets);
  column("defers_key", member.defers_key);
  column("excluded_columns", member.excluded_columns, excluded_to_json, excluded_from_json);
  column("listed_columns", member.listed_columns, names_to_json, names_from_json);
  column("waiting_columns", member.waiting_columns, names_to_json, names_from_json);
  column("spent_columns", member.spent_columns, names_to_json, names_from_json);
  column("outgrown_columns", member.outgrown_columns, names_to_json, names_from_json);
  column("view_tables", member.view_tables, tables_to_json, tables_from_json);
  column("former_names", member.former_names, tables_to_json, tables_from_json);
  column("added_columns", member.transition.added, names_to_json, names_from_json);
  column("retyped_columns", member.transition.retyped, names_to_json, names_from_json);
}

void member_columns(RowMapper& column, Member& member) {
  MemberId id = member.id();
  key_columns(column, id);
  member.target = id.target;
  member.number = id.number;
  for (const auto group : {state_columns, choice_columns, other_columns}) group(column, member);
}

void columns_to_read(RowMapper& column, Member& member) {
  member_columns(column, member);
  const auto of_set = [](const char* name) {
    return fmt::format(
        "(SELECT {} FROM {{subs_set}} s WHERE s.set_name = {{subs_membr}}.set_name AND "
        "s.whos_on_first = 'S')",
        name);
  };
  column(of_set("coerce_values"), member.coerces_values);
  column(of_set("way_back"), member.is_way_back);
  column("CASE WHEN doubt = 'U' THEN 'Y' ELSE 'N' END", member.is_unverified);
  member.stored = member.standing();
}

void mapping_columns(RowMapper& column, MappedColumn& mapped) {
  column("target_name", mapped.target_name);
  column("expression", mapped.expression);
  column("is_key", mapped.is_key);
  column("source_name", mapped.source_name);
  column("column_id", mapped.column_id);
  column("dropped", mapped.dropped);
  column("comparable", mapped.comparable);
  column("before_image", mapped.before_image);
  column("first_colno", mapped.first_colno);
  column("target_type", mapped.target_type);
  column("type_is_users", mapped.type_is_users);
  column("mask", mapped.mask);
  column("mask_check", mapped.mask_check);
  column(
      "column_type", mapped.type, [](const ColumnType& type) { return to_json(type); },
      column_type_from_json);
}

}  // namespace

Assignments member_key(const std::string& set_name, const MemberId& member) {
  return Assignments{{"set_name", set_name}} + values_of(key_columns, member);
}

namespace {

// For ibmsnap_subs_membr and ibmsnap_subs_cols. Without all of their key, each look-up would read
// the whole set's rows.
Assignments whole_key(const std::string& set_name, const MemberId& member) {
  return member_key(set_name, member) + Assignments{{"whos_on_first", 'S'}};
}

}  // namespace

std::vector<Member> TargetControl::members(const std::string& set_name) const {
  std::vector<Member> members =
      read_records(tables_, "subs_membr", columns_to_read, {{"set_name", set_name}},
                   "ORDER BY target_owner, target_table, member_number");
  for (Member& member : members) member.dialect = &target_.dialect();
  return members;
}

Strings TargetControl::other_shares(const std::string& set_name, const MemberId& member) const {
  return target_.query_column(
      tables_.expand(
          "SELECT target_predicates FROM {subs_membr} WHERE target_owner = ? AND target_table = ? "
          "AND target_predicates IS NOT NULL AND (set_name <> ? OR member_number <> ?)"),
      {member.target.schema, member.target.table, set_name, member.number});
}

void TargetControl::insert_member(const SubscriptionSet& set, const Member& member) const {
  tables_.insert("subs_membr", Assignments{{"apply_qual", set.qualifier}, {"set_name", set.name}} +
                                   values_of(member_columns, member));
}

void TargetControl::save_member(const std::string& set_name, Member& member) const {
  const Assignments key = whole_key(set_name, member.id());
  tables_.update("subs_membr", values_of(other_columns, member), key);

  // The state is written only if the row still has the one that was read.
  const Standing stored = std::exchange(member.stored, member.standing());
  Member as_read{.refresh_mode = stored.mode,
                 .use_subset = stored.subset.has_value(),
                 .subset = stored.subset};
  life::restore(as_read, stored.state);
  tables_.update("subs_membr", values_of(state_columns, member),
                 key + values_of(state_columns, as_read) +
                     (stored.subset ? values_of(subset_columns, as_read) : Assignments()));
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
                 whole_key(set_name, member.id()));
}

void TargetControl::note_missed_cascade(const std::string& set_name, const MemberId& member,
                                        Position position) const {
  tables_.update("subs_membr", {{"missed_cascade", position}}, whole_key(set_name, member));
}

void TargetControl::save_choices(const std::string& set_name, Member& member) const {
  if (member.stored.subset) member.stored.subset = member.subset;
  tables_.update("subs_membr", values_of(choice_columns, member), whole_key(set_name, member.id()));
}

void TargetControl::rename_member(const std::string& set_name, const MemberId& from,
                                  const MemberId& to) const {
  for (const char* table : {"subs_cols", "subs_membr"}) {
    tables_.update(table, whole_key(set_name, to), whole_key(set_name, from));
  }
  if (from.target == to.target) return;
  tables_.update("subs_objects",
                 {{"target_owner", to.target.schema}, {"target_table", to.target.table}},
                 {{"set_name", set_name},
                  {"target_owner", from.target.schema},
                  {"target_table", from.target.table}});
}

void TargetControl::remove_member(const std::string& set_name, const MemberId& member) const {
  for (const char* table : {"subs_cols", "subs_membr"})
    tables_.remove(table, whole_key(set_name, member));
}

Mapping TargetControl::mapping(const std::string& set_name, const MemberId& member) const {
  return read_records(tables_, "subs_cols", mapping_columns, whole_key(set_name, member),
                      "ORDER BY colno");
}

bool TargetControl::has_masks(const std::string& set_name) const {
  return !tables_.select("subs_masks", "1", {{"set_name", set_name}}, "LIMIT 1").empty();
}

void TargetControl::save_mapping(const SubscriptionSet& set, const MemberId& member,
                                 const Mapping& mapping) const {
  const Assignments key = whole_key(set.name, member);
  int number = 0;
  remember_masks(tables_, set.name, member.target, mapping);
  tables_.remove("subs_cols", key);
  tables_.insert_all("subs_cols", map_to(mapping, [&](const MappedColumn& mapped) {
                       return key +
                              Assignments{{"apply_qual", set.qualifier}, {"colno", ++number}} +
                              values_of(mapping_columns, mapped);
                     }));
}

}  // namespace synchpoint::apply
