#include "apply/engines/clickhouse/tables.hpp"

#include "apply/engines/clickhouse/dialect.hpp"

namespace synchpoint::apply::clickhouse {
namespace {

// The table's comment, by which a refresh knows whether it is still laid out as wanted.
std::string signature_of(const TableDesign& design) {
  return fmt::format("synchpoint {:x}", hash_bytes(quote_list(design.key) + design.layout.text()));
}

}  // namespace

std::string Tables::all_versions(const TableName& name) const {
  return quote(servers_.cluster() ? shards_table(name) : rows_table(name));
}

std::string Tables::writer_id(const TableName& name) const {
  return fmt::format("synchpoint-{:x}",
                     hash_bytes(quote(parse_server_url(servers_.address()).database) + name.table));
}

std::string Tables::shard_of(const TableName& stage) const {
  return servers_.cluster() ? stage.table + "_shard" : stage.table;
}

std::string Tables::definition(const TableDesign& design) {
  if (servers_.cluster() &&
      servers_.query_flag("SELECT count() > 0 FROM system.clusters WHERE cluster = ? AND "
                          "replica_num > 1 AND internal_replication",
                          {servers_.cluster()})) {
    throw Failure(
        "the cluster {} leaves it to its tables to replicate, and Apply makes no replicated "
        "tables. Make them yourself, as docs/guides/clickhouse.md shows",
        *servers_.cluster());
  }
  Strings columns;
  for (size_t index = 0; index < design.columns.size(); ++index)
    columns.push_back(quote(design.columns[index]) + " " + design.declarations[index]);
  Strings order = map_to(design.key, [](auto& name) { return quote(name); });
  if (order.empty()) {
    columns.push_back(fmt::format("{} UInt128 DEFAULT generateSnowflakeID()", kIdColumn));
    order.emplace_back(kIdColumn);
  }
  if (const auto& chosen = design.layout.order_by) {
    // The server refuses a column that comes twice.
    const std::string sorted =
        *servers_.query_value("SELECT formatQuerySingleLine(?)", {"SELECT " + *chosen});
    std::erase_if(order, [&, list = sorted_columns(sorted.substr(sorted.find(' ')))](auto& name) {
      return any_of(list, [&name](auto& each) { return quote(each) == name; });
    });
    order.insert(order.begin(), *chosen + "\n");
  }
  return fmt::format(
      "({0}, {1} UInt128, {2} UInt8) ENGINE = ReplacingMergeTree({1}, {2}){3} ORDER BY ({4}) {5}, "
      "allow_nullable_key = 1 COMMENT {6}",
      join(columns, ", "), kVersionColumn, kDeletedColumn,
      design.layout.partition_by ? " PARTITION BY " + *design.layout.partition_by + "\n" : "",
      join(order, ", "), kDurable, dialect().literal(signature_of(design)));
}

// Versions are merged within a shard, so all that sort alike must go to one.
std::string Tables::distributing(const std::string& name, const std::string& shard) {
  const std::string key = servers_
                              .query_value(
                                  "SELECT sorting_key FROM system.tables WHERE database = "
                                  "currentDatabase() AND name = ?",
                                  {shard})
                              .value_or("");
  return fmt::format(
      "CREATE OR REPLACE TABLE {} AS {} ENGINE = Distributed({}, currentDatabase(), {}, "
      "sipHash64(tuple({})))",
      quote(name), quote(shard), dialect().literal(servers_.cluster().value()),
      dialect().literal(shard), standard_names(key));
}

void Tables::create(const TableName& name, const TableDesign& design) {
  servers_.execute_everywhere(
      fmt::format("CREATE TABLE IF NOT EXISTS {} {}", quote(rows_table(name)), definition(design)));
  expose(name);
}

void Tables::expose(const TableName& name) {
  const auto table = servers_.describe(name);
  if (!table || table->defect) return;
  if (servers_.cluster())
    servers_.execute_everywhere(distributing(shards_table(name), rows_table(name)));
  servers_.execute_everywhere(
      fmt::format("CREATE OR REPLACE VIEW {} AS SELECT {} FROM {} FINAL", quote(name.table),
                  quote_list(map_to(table->columns, &Column::name)), all_versions(name)));
}

void Tables::alter(const TableName& name, const std::string& action) {
  servers_.execute_everywhere(fmt::format("ALTER TABLE {} {}", quote(rows_table(name)), action));
  expose(name);
}

void Tables::rename(const TableName& from, const TableName& to) {
  servers_.execute_everywhere("DROP VIEW IF EXISTS " + quote(from.table));
  servers_.execute_everywhere("DROP TABLE IF EXISTS " + quote(shards_table(from)));
  servers_.execute_everywhere(fmt::format("RENAME TABLE IF EXISTS {} TO {}",
                                          quote(rows_table(from)), quote(rows_table(to))));
  expose(to);
}

void Tables::truncate(const TableName& name) {
  for (Host& host : servers_.hosts())
    Servers::ask(host, "TRUNCATE TABLE " + quote(rows_table(name)), writer_id(name));
}

// What tells that the table is there goes last.
void Tables::drop(const TableName& name) {
  const Strings objects = name.table.starts_with("ibmsnap_stage_")
                              ? Strings{shard_of(name), name.table}
                              : Strings{name.table, shards_table(name), rows_table(name)};
  for (const std::string& object : objects)
    servers_.execute_everywhere("DROP TABLE IF EXISTS " + quote(object));
}

Strings Tables::types_of(const TableDesign& design) {
  const RowBatch types = servers_.query(
      "SELECT " + join(design.declarations, ", ", [](auto& declaration) {
        return "toTypeName(defaultValueOfTypeName(" + dialect().literal(declaration) + "))";
      }));
  Fields fields(types[0]);
  return map_to(design.declarations, [&fields](auto& /*declaration*/) { return fields.text(); });
}

// On each server, since one may have been replaced.
bool Tables::is_as_designed(const TableName& name, const TableDesign& design) {
  const Strings types = types_of(design);
  Strings columns;
  for (size_t index = 0; index < types.size(); ++index)
    columns.push_back(fmt::format("({}, {})", dialect().literal(design.columns[index]),
                                  dialect().literal(types[index])));
  const std::string query = fmt::format(
      "SELECT count() FROM system.columns WHERE database = currentDatabase() AND table = {0} AND "
      "(name, type) IN ({1}) "
      "AND (SELECT any(comment) FROM system.tables WHERE database = currentDatabase() AND name = "
      "{0}) = {2}",
      dialect().literal(rows_table(name)), join(columns, ", "),
      dialect().literal(signature_of(design)));
  return std::ranges::all_of(servers_.hosts(), [&](Host& host) {
    return Fields(Servers::ask(host, query)[0]).integer() == std::ssize(columns);
  });
}

// It has the indexes, codecs and the like that the user has added, unless the design has changed.
void Tables::create_successor(const TableName& stage, const TableName& table,
                              const TableDesign& design) {
  servers_.execute_everywhere(fmt::format(
      "CREATE OR REPLACE TABLE {} {}", quote(shard_of(stage)),
      is_as_designed(table, design) ? "AS " + quote(rows_table(table)) : definition(design)));
  if (servers_.cluster()) servers_.execute(distributing(stage.table, shard_of(stage)));
}

// A clone shares the stage's files, and replaces the table at one stroke.
void Tables::take_over(const TableName& stage, const TableName& table) {
  for (Host& host : servers_.hosts()) {
    Servers::ask(host,
                 fmt::format("CREATE OR REPLACE TABLE {} CLONE AS {}", quote(rows_table(table)),
                             quote(shard_of(stage))),
                 writer_id(table));
  }
  expose(table);
}

}  // namespace synchpoint::apply::clickhouse
