#include "apply/mapping/ccd_registration.hpp"

#include "apply/mapping/mapping.hpp"
#include "apply/model/common_types.hpp"
#include "apply/model/facts.hpp"
#include "apply/store/ccd_progress.hpp"
#include "apply/store/feed_control.hpp"
#include "common/control/layout.hpp"

namespace synchpoint::apply {
namespace {

using Assignments = ControlTables::Assignments;

Assignments row_of(int id) { return {{"registration_id", id}}; }

// A type that only the source has would mean nothing to a reader.
ColumnType type_for_readers(const TargetTypes& engine, const ColumnType& type) {
  const bool is_users = !type.built_in && !engine.has_user_types();
  return is_users ? common_type(TypeKind::Text) : without_domain(type);
}

// The columns of a complete CCD are its own. Those of an internal one stand for its source's.
std::vector<RegisteredColumn> columns_for_readers(const TargetTypes& engine, const Member& member,
                                                  const Mapping& mapping) {
  std::vector<RegisteredColumn> columns;
  int key_width = 0;
  for (const MappedColumn& mapped : mapping) {
    const bool is_header = is_fact_by_name(mapped);
    if (mapped.dropped || mapped.before_image || is_header ||
        (!member.kind->starts_full() && !mapped.is_plain()))
      continue;
    const MappedColumn* image = before_image_of(mapped, mapping);
    // In a condensed CCD a key never moves, and nor does a constant.
    if (member.kind->marks_deletes()) image = nullptr;
    if (mapped.is_key && image == nullptr &&
        (member.kind->marks_deletes() || member.kind->starts_full()))
      image = &mapped;
    columns.push_back(
        {.id = member.kind->starts_full() ? 0 : mapped.column_id.value_or(0),
         .name = mapped.target_name,
         .type = member.kind->starts_full() ? type_for_readers(engine, mapped.type) : mapped.type,
         .key_position = mapped.is_key ? ++key_width : 0,
         .cd_column = mapped.target_name,
         .before_column = image == nullptr ? std::nullopt : std::optional(image->target_name)});
  }
  return columns;
}

// A reader that keeps changes may have yet to take their values.
void add_dropped_columns(const TargetTypes& engine, const Mapping& mapping,
                         const Registration& source, Registration& ccd) {
  for (const MappedColumn& mapped : mapping) {
    const RegisteredColumn* origin =
        mapped.dropped && !mapped.before_image ? source_column(source, mapped) : nullptr;
    if (origin == nullptr || !origin->retired()) continue;
    const MappedColumn* image = find_by(
        mapping,
        [&mapped](const MappedColumn& other) {
          return other.before_image && other.column_id == mapped.column_id &&
                 other.first_colno == mapped.first_colno;
        },
        true);
    ccd.columns.push_back(
        {.name = mapped.target_name,
         .type = type_for_readers(engine, mapped.type),
         .cd_column = mapped.target_name,
         .before_column = image != nullptr ? std::optional(image->target_name) : std::nullopt,
         .last_synchpoint = origin->last_synchpoint});
  }
}

// A column keeps its id through a rename. One that has gone stays, so that its id is not used
// again.
std::vector<RegisteredColumn> merged(std::vector<RegisteredColumn> stored,
                                     std::vector<RegisteredColumn> live,
                                     const std::vector<ColumnRename>& renames) {
  std::vector<RegisteredColumn> all;
  for (RegisteredColumn& old : stored) {
    const ColumnRename* rename = find_by(renames, &ColumnRename::from, old.name);
    const auto now = std::find_if(live.begin(), live.end(), [&](auto& column) {
      return column.name == (rename != nullptr ? rename->to : old.name);
    });
    const bool lost_its_name =
        rename == nullptr && find_by(renames, &ColumnRename::to, old.name) != nullptr;
    if (now == live.end() || lost_its_name || (old.retired() && !now->retired())) {
      all.push_back(
          {.id = old.id, .name = old.name, .type = old.type, .last_synchpoint = Position()});
      continue;
    }
    all.push_back(*now);
    if (now->id == 0) all.back().id = old.id;
    live.erase(now);
  }
  all.insert(all.end(), live.begin(), live.end());
  for (int number = 0; RegisteredColumn & column : all) {
    column.number = ++number;
    if (column.id == 0) column.id = number;
  }
  return all;
}

}  // namespace

void provide_register(Target& target) {
  const ControlTables tables(target.store());
  if (tenant_of(target.store()) == Tenant::Guest) {
    throw UsageError("{} is a distribution database, so no CCD of its own can be registered there",
                     target.connection->address().label());
  }
  if (tables.exists("register")) return;
  target.ddl.create_schema(target.connection->control_table("register").schema);
  tables.run_script("register_tables.sql");
}

int new_ccd_id() { return -1 - static_cast<int>(hash_bytes(random_token()) % INT32_MAX); }

bool can_be_a_source(const Member& member, const Mapping& mapping, const Registration& source) {
  const bool is_unique = member.key_origin != KeyOrigin::Assumed && !source.deferrable_key;
  const bool tells_old_keys =
      member.kind->marks_deletes() || (is_unique && member.before_images != BeforeImages::None);
  return member.kind->labels_changes() && member.kind->starts_full() && !member.target_filter &&
         !member.change_filter && any_of(mapping, &MappedColumn::is_key) && tells_old_keys;
}

bool save_ccd_registration(Connection& database, Registration ccd,
                           const std::vector<ColumnRename>& renames) {
  const ControlTables tables(database);
  const CcdFacts& facts = ccd.ccd.value();
  const Registrations all = read_ccd_register(database);
  const auto old = all.find(ccd.id);
  const std::vector<RegisteredColumn> stored = read_columns(database, ccd.id);
  ccd.columns = merged(stored, ccd.columns, renames);
  Assignments values{{"source_owner", ccd.source.schema},   {"source_table", ccd.source.table},
                     {"source_condensed", facts.condensed}, {"all_rows", facts.all_rows},
                     {"uow_columns", facts.uow_columns},    {"login_column", facts.login_column}};
  if (old == all.end()) {
    values.insert(values.end(), {{"registration_id", ccd.id},
                                 {"source_structure", 3},
                                 {"source_complete", facts.complete},
                                 {"feed_id", facts.feed},
                                 {"state", ccd.state},
                                 {"synchpoint", facts.synchpoint},
                                 {"synchtime", facts.synchtime},
                                 {"arch_level", kLayoutLevel}});
    tables.insert("register", values);
  } else {
    const CcdFacts& before = old->second.ccd.value();
    // A type of the user's may have got a label, which readers must hear of.
    const bool has_user_types =
        facts.complete && any_of(ccd.columns, [](auto& column) { return !column.type.built_in; });
    if (!has_user_types && stored == ccd.columns && old->second.source == ccd.source &&
        before.condensed == facts.condensed && before.all_rows == facts.all_rows &&
        before.uow_columns == facts.uow_columns && before.login_column == facts.login_column)
      return false;
    values.push_back({"shape_level", old->second.shape_level + 1});
    tables.update("register", values, row_of(ccd.id));
  }
  save_columns(database, ccd);
  if (old != all.end() && old->second.source != ccd.source) {
    tables.update(
        "pruncntl", {{"source_owner", ccd.source.schema}, {"source_table", ccd.source.table}},
        {{"source_owner", old->second.source.schema}, {"source_table", old->second.source.table}});
  }
  return true;
}

Registration as_source(const TargetTypes& engine, const Member& member, const Mapping& mapping) {
  const auto has = [&mapping](const Fact& fact) {
    return any_of(mapping, [&fact](const MappedColumn& mapped) {
      return fact_of(mapped) == &fact && mapped.target_name == fact.name;
    });
  };
  CcdFacts facts{.condensed = member.kind->marks_deletes(),
                 .complete = member.kind->starts_full(),
                 .all_rows = !member.filter && !member.change_filter && !member.target_filter &&
                             member.key_origin == KeyOrigin::Source};
  note_optional_facts(facts, has);
  return {.id = member.ccd_registration.value_or(0),
          .source = member.target,
          .ccd = facts,
          .columns = columns_for_readers(engine, member, mapping)};
}

void register_ccd(Target& target, const std::string& set_name, const Member& member,
                  const Mapping& mapping, const Registration& source,
                  const std::vector<ColumnRename>& renames) {
  if (!member.ccd_registration) return;
  Connection& database = target.store();
  Registration ccd = as_source(target.types, member, mapping);
  ccd.ccd.value().feed =
      fmt::format("{}{:x}", kFeedPrefix, hash_bytes(target.control.target_id() + set_name));
  if (member.kind->appends() && member.kind->starts_full())
    add_dropped_columns(target.types, mapping, source, ccd);
  const bool changed = save_ccd_registration(database, std::move(ccd), renames);
  if (member.kind->starts_full()) return;
  // Its older rows may lack what it now says that it has.
  if (changed && member.recorded_synchpoint)
    raise_ccd_floor(database, member, *member.recorded_synchpoint);
  ControlTables(database).execute(
      "UPDATE {register} SET ccd_owner = ?, ccd_table = ? WHERE registration_id = ? AND ccd_table "
      "IS NULL",
      {member.target.schema, member.target.table, source.id});
}

void erase_ccd_registration(Connection& database, int id) {
  for (const char* table : {"regcols", "register"})
    ControlTables(database).remove(table, row_of(id));
}

void withdraw_ccd(Connection& database, const Member& member) {
  // Capture's uninstall may have taken the register along.
  if (!member.ccd_registration || !ControlTables(database).exists("register")) return;
  erase_ccd_registration(database, *member.ccd_registration);
  ControlTables(database).update(
      "register", {{"ccd_owner", std::nullopt}, {"ccd_table", std::nullopt}},
      {{"ccd_owner", member.target.schema}, {"ccd_table", member.target.table}});
}

std::string not_registered(const Member& member, const DatabaseError& error) {
  return fmt::format(
      "no other set can read {}: {}. Before subscribing it, grant Apply's user SELECT, INSERT, "
      "UPDATE and DELETE on ibmsnap_register and ibmsnap_regcols.",
      to_string(member.target), error.what());
}

Registrations registered_ccds(Connection& database) {
  return open_control_tables(database, Side::Source) ? read_ccd_register(database)
                                                     : Registrations();
}

Strings readers_of(Connection& database, const TableName& ccd) {
  const ControlTables tables(database);
  if (!tables.exists("pruncntl")) return {};
  return database.query_column(
      tables.expand(
          "SELECT DISTINCT set_name FROM {pruncntl} WHERE source_owner = ? AND source_table = ?"),
      {ccd.schema, ccd.table});
}

}  // namespace synchpoint::apply
