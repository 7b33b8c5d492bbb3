#include "apply/refresh/log_tables.hpp"

#include "apply/mapping/target_tables.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kLongestName = 63;

std::string columns_of(std::string_view table, const Strings& columns) {
  return join(columns, ", ",
              [table](auto& name) { return fmt::format("{}.{}", table, quote(name)); });
}

// Its row goes last, since it is by that that it is found.
void drop(Connection& target, const std::string& log_table) {
  const ControlTables control(target);
  const TableName name{target.control_table("").schema, log_table};
  if (target.table_exists(name)) target.execute("DROP TABLE " + quote(name));
  control.update("subs_membr", {{"log_table", std::nullopt}}, {{"log_table", log_table}});
  control.remove("logtables", {{"log_table", log_table}});
}

}  // namespace

void create_log_table(LockedSet& set, Member& member, const BoundMember& bound) {
  Connection& target = set.target.store();
  std::string started = to_string(set.trail.started);
  std::erase_if(started, [](char c) { return c < '0' || c > '9'; });
  TableName name = target.control_table(fmt::format("log_{}_{}_{}_{}", plain_name(set.name(), 12),
                                                    plain_name(bound.table.name.table, 19),
                                                    started.substr(0, 8), started.substr(8, 6)));
  name.table = unused_name(name.table, kLongestName, target.tables_beside_control());
  member.log_table = name.table;
  member.refresh_result.reset();
  set.target.control.note_log_table(set.name(), member);
  ControlTables(target).remove("logtables", {{"log_table", name.table}});
  ControlTables(target).insert("logtables", {{"log_table", name.table},
                                             {"create_time", set.trail.started},
                                             {"set_name", set.name()},
                                             {"target_owner", member.target.schema},
                                             {"target_table", member.target.table}});
  // The outer join lets every column be NULL, as the target's own are in a source's image.
  set.target.ddl.create_keyless_as(
      quote(name), fmt::format("SELECT substr('US', 1, 2) AS ibmsnap_action, {} FROM (SELECT 1 AS "
                               "one) AS one LEFT JOIN {} AS t ON 1 = 0 WHERE 1 = 0",
                               columns_of("t", map_to(bound.table.columns, &Column::name)),
                               quote(bound.table.name)));
}

void forget_log_table(Target& target, Member& member) {
  if (member.log_table && !member.refresh_result) {
    Connection& connection = *target.connection;
    const TableName name = log_table_of(target, member);
    const auto table = connection.describe(name);
    if (table && !holds_rows(target, *table)) connection.execute("DROP TABLE " + quote(name));
  }
  member.log_table.reset();
}

TableName log_table_of(const Target& target, const Member& member) {
  return {target.connection->control_table("").schema, member.log_table.value()};
}

RowCounts log_differences(Target& target, const Job& job) {
  const BoundMember& bound = job.bound;
  const Strings key = bound.key_names();
  const Strings columns = map_to(bound.table.columns, &Column::name);
  const std::string target_image = columns_of("t", columns);
  // NULL is spelt out, since MariaDB has given the log table the defaults of the target's own
  // columns.
  const std::string source_image =
      join(columns, ", ", [written = bound.column_names()](auto& name) {
        return contains(written, name) ? "s." + quote(name) : "NULL";
      });
  const auto log = [&](std::string_view action, const TableName& list, const std::string& image) {
    return target.connection->execute(fmt::format(
        "INSERT INTO {} (ibmsnap_action, {}) SELECT '{}', {} FROM {} AS s LEFT JOIN {} "
        "AS t ON {} WHERE t.{} IS {}NULL",
        quote(log_table_of(target, *job.member)), quote_list(columns), action, image, quote(list),
        target.queries.own_rows(bound.table), same_key(bound.table, key, "s"), quote(key.front()),
        action == "I" ? "" : "NOT "));
  };
  const TableName stage = job.stage.rows();
  RowCounts logged{.inserted = log("I", stage, source_image),
                   .updated = log("US", stage, source_image)};
  log("UT", stage, target_image);
  logged.deleted = log("D", job.stage.gone(), target_image);
  return logged;
}

void drop_old_log_tables(Target& target, Timestamp cutoff) {
  const RowBatch old =
      ControlTables(target.store())
          .query(
              "SELECT set_name, log_table FROM {logtables} l WHERE create_time < ? AND NOT EXISTS "
              "(SELECT 1 FROM {subs_membr} m WHERE m.log_table = l.log_table AND "
              "m.refresh_result IS NULL)",
              {cutoff});
  for (const Row row : old) {
    Fields fields(row);
    const auto lock = target.try_lock_set(fields.text());
    if (!lock) continue;
    const std::string name = fields.text();
    drop(target.store(), name);
    log::info("dropped {}, which had outlived log_table_limit", name);
  }
}

void drop_log_tables(Target& target, const std::string& set_name,
                     const std::optional<TableName>& table) {
  for (const Row row : ControlTables(target.store())
                           .select("logtables", "log_table, target_owner, target_table",
                                   {{"set_name", set_name}})) {
    if (!table || *table == Fields(row.from(1)).table_name())
      drop(target.store(), Fields(row).text());
  }
}

}  // namespace synchpoint::apply
