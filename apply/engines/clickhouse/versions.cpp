#include "apply/engines/clickhouse/versions.hpp"

#include "apply/engines/clickhouse/dialect.hpp"
#include "apply/engines/clickhouse/sink.hpp"

namespace synchpoint::apply::clickhouse {
namespace {

// The rows of a refresh or a repair have steps from here on, after each change of their position.
constexpr int64_t kRefreshStep = int64_t{1} << 62;

std::string version_sql(Position position, int64_t step) {
  return fmt::format("(bitShiftLeft(toUInt128({}), 64) + toUInt128({}))", position.value, step);
}

// Empty if the statement's table is not there.
RowBatch rows_if_any(Host& host, const std::string& sql) {
  try {
    return Servers::ask(host, sql);
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Undefined) throw;
    return RowBatch();
  }
}

class Versions final : public VersionedRows {
 public:
  explicit Versions(Servers& servers) : servers_(servers), tables_(servers) {}

  // A new number is the same for two commands that begin at once, and too long for a source's.
  ControlPlace control_place() override {
    constexpr int kLeast = 100'000'000;
    const RowBatch noted = rows_if_any(
        first(), "SELECT control_server, store_number, cluster FROM ibmsnap_control FINAL");
    if (noted.empty()) {
      const auto id =
          servers_.query_value("SELECT uuid FROM system.databases WHERE name = currentDatabase()");
      return {.store_number = kLeast + static_cast<int>(hash_bytes(id.value_or("") +
                                                                   servers_.address().database()) %
                                                        (9 * uint64_t{kLeast}))};
    }
    Fields fields(noted[0]);
    ControlPlace place{fields.text(), fields.small_integer()};
    if (const std::string cluster = fields.text(); cluster != servers_.cluster().value_or("")) {
      throw UsageError("{} was subscribed {}. Give the address as it was then.",
                       servers_.address().label(),
                       cluster.empty() ? "without a cluster" : "with cluster=" + cluster);
    }
    servers_.require_all_hosts();
    return place;
  }

  void note_control_place(const ControlPlace& place) override {
    servers_.require_all_hosts();
    servers_.execute_everywhere(fmt::format(
        "CREATE TABLE IF NOT EXISTS ibmsnap_control (control_server String, store_number Int32, "
        "cluster String) "
        "ENGINE = ReplacingMergeTree ORDER BY tuple() {}, allow_suspicious_primary_key = 1",
        kDurable));
    servers_.execute_everywhere(fmt::format(
        "INSERT INTO ibmsnap_control VALUES ({}, {}, {})", enquote(place.database.value(), '\''),
        place.store_number, enquote(servers_.cluster().value_or(""), '\'')));
  }

  void uninstall() override {
    for (const char* table : {"ibmsnap_positions", "ibmsnap_position_log", "ibmsnap_control"})
      servers_.execute_everywhere(fmt::format("DROP TABLE IF EXISTS {}", table));
  }

  void publish(const std::string& set_name, Position position,
               std::optional<Timestamp> time) override {
    const std::string insert =
        fmt::format("INSERT INTO ibmsnap_position_log VALUES ({}, {}, {})", enquote(set_name, '\''),
                    position.value, time ? enquote(to_string(*time), '\'') : "NULL");
    try {
      servers_.execute_everywhere(insert);
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Undefined) throw;
      servers_.execute_everywhere(
          "CREATE TABLE IF NOT EXISTS ibmsnap_position_log (set_name String, synchpoint Int64, "
          "synchtime Nullable(DateTime64(6, 'UTC'))) ENGINE = ReplacingMergeTree ORDER BY "
          "set_name " +
          std::string(kDurable));
      servers_.execute_everywhere(
          "CREATE OR REPLACE VIEW ibmsnap_positions AS SELECT * FROM ibmsnap_position_log FINAL "
          "WHERE synchpoint >= 0");
      servers_.execute_everywhere(insert);
    }
  }

  std::optional<Position> published(const std::string& set_name) override {
    Position least{INT64_MAX};
    for (Host& host : servers_.hosts()) {
      const RowBatch rows =
          rows_if_any(host, "SELECT synchpoint FROM ibmsnap_position_log FINAL WHERE set_name = " +
                                enquote(set_name, '\''));
      if (rows.empty()) return std::nullopt;
      least = std::min(least, Fields(rows[0]).position());
    }
    return least;
  }

  void withdraw(const std::string& set_name) override { publish(set_name, {-1}, std::nullopt); }

  Position newest_change(const TableName& table) override {
    return Fields(servers_.query(fmt::format("SELECT bitShiftRight(max({}), 64) FROM {}",
                                             kVersionColumn, tables_.all_versions(table)))[0])
        .position();
  }

  void create_table(const TableName& name, const TableDesign& design) override {
    tables_.create(name, design);
  }

  TableShape foresee(const TableName& name, const TableDesign& design) override {
    TableShape shape{.name = name, .versioning = Versioning{design.key, {}, design.key.empty()}};
    for (const std::string& type : tables_.types_of(design)) {
      shape.columns.push_back({.name = design.columns[shape.columns.size()],
                               .type = column_type(type),
                               .nullable = Type(type).is_nullable,
                               .has_default = true});
    }
    return shape;
  }

  void expose(const TableName& name) override { tables_.expose(name); }

  std::unique_ptr<VersionSink> open(const TableShape& table, WrittenColumns columns,
                                    uint64_t lineage) override {
    return open_sink(servers_, table, columns, lineage);
  }

  void create_successor(const TableName& stage, const TableName& table,
                        const TableDesign& design) override {
    tables_.create_successor(stage, table, design);
  }
  void take_over(const TableName& stage, const TableName& table) override {
    tables_.take_over(stage, table);
  }

  void replace_rows(const TableName& table, const Strings& columns, const TableName& stage,
                    Position position) override {
    tables_.expose(table);
    // They are of an attempt that did not commit, or of a source that has gone backwards.
    erase(table, fmt::format("{} >= {}", kVersionColumn, version_sql({position.value + 1}, 0)));
    const std::string version = next_version(table, position);
    add(table, columns, map_to(columns, [](auto& name) { return quote(name); }), stage, version);
    // Each in its own shard, which need not be the one that we would choose.
    const std::string outdate = outdating(table, quote(rows_table(table)), version);
    for (Host& host : servers_.hosts()) Servers::ask(host, outdate, tables_.writer_id(table));
  }

  void mend_rows(const TableName& table, const Strings& columns, const Strings& key,
                 const TableName& stage, const TableName& gone, Position position) override {
    const std::string version = next_version(table, position);
    add(table, columns, map_to(columns, [](auto& name) { return quote(name); }), stage, version);
    write(table,
          fmt::format("{} AND ({} OR {})", outdating(table, tables_.all_versions(table), version),
                      has_key_in(stage, key), has_key_in(gone, key)));
  }

  int64_t count_listed(const TableName& table, const Strings& key,
                       const TableName& stage) override {
    return Fields(
               servers_.query(fmt::format("SELECT count() FROM {} FINAL WHERE {}",
                                          tables_.all_versions(table), has_key_in(stage, key)))[0])
        .integer();
  }

  void append_rows(const TableName& table, const Strings& columns, const Strings& values,
                   const TableName& stage, uint64_t mark) override {
    const std::string version = fmt::format("toUInt128({})", mark);
    erase(table, fmt::format("{} = {}", kVersionColumn, version));
    add(table, columns, values, stage, version);
  }

 private:
  Host& first() { return servers_.hosts().front(); }
  void write(const TableName& table, const std::string& sql) {
    Servers::ask(first(), sql, tables_.writer_id(table));
  }
  Versioning versioning_of(const TableName& table) {
    return servers_.describe(table).value().versioning.value();
  }

  static std::string has_key_in(const TableName& list, const Strings& key) {
    return fmt::format("({0}) GLOBAL IN (SELECT {0} FROM {1})", quote_list(key), quote(list));
  }

  // Higher than any that the position has.
  std::string next_version(const TableName& table, Position position) {
    const auto highest = servers_.query_value(
        fmt::format("SELECT greatest(max({0}) + 1, {1}) FROM {2} WHERE {0} < {3}", kVersionColumn,
                    version_sql(position, kRefreshStep), tables_.all_versions(table),
                    version_sql({position.value + 1}, 0)));
    return fmt::format("toUInt128('{}')", highest.value());
  }

  void add(const TableName& table, Strings columns, Strings values, const TableName& stage,
           const std::string& version) {
    if (versioning_of(table).numbers_rows) {
      columns.emplace_back(kIdColumn);
      values.emplace_back("generateSnowflakeID()");
    }
    write(table, fmt::format("INSERT INTO {} ({}, {}) SELECT {}, {} FROM {} AS s",
                             tables_.all_versions(table), quote_list(columns), kVersionColumn,
                             join(values, ", "), version, quote(stage)));
  }

  // The statement that marks the rows of a lower version as deleted.
  std::string outdating(const TableName& table, const std::string& rows,
                        const std::string& version) {
    const TableShape shape = servers_.describe(table).value();
    Strings columns;
    for (const Column& column : shape.columns) {
      if (!column.generation) columns.push_back(column.name);
    }
    if (shape.versioning.value().numbers_rows) columns.emplace_back(kIdColumn);
    return fmt::format(
        "INSERT INTO {0} ({1}, {2}, {3}) SELECT {1}, {4}, 1 FROM {0} FINAL WHERE {2} < {4}", rows,
        quote_list(columns), kVersionColumn, kDeletedColumn, version);
  }

  // Rewrites the table's files, so it is done only if there is such a row.
  void erase(const TableName& table, const std::string& condition) {
    const std::string rows = quote(rows_table(table));
    for (Host& host : servers_.hosts()) {
      if (!Servers::ask(host, fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1", rows, condition),
                        tables_.writer_id(table))
               .empty())
        Servers::ask(host, fmt::format("ALTER TABLE {} DELETE WHERE {}", rows, condition));
    }
  }

  Servers& servers_;
  Tables tables_;
};

}  // namespace

std::unique_ptr<VersionedRows> versioned_rows(Servers& servers) {
  return std::make_unique<Versions>(servers);
}

}  // namespace synchpoint::apply::clickhouse
