#include "common/engines/postgresql/partitions.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/postgresql/publication.hpp"

namespace synchpoint::capture {
namespace {

bool has_announcements(Connection& source) {
  return !source.is_distributed() &&
         source.query_flag(
             "SELECT has_table_privilege(to_regclass('asn.ibmsnap_partitions'), 'DELETE')");
}

Strings statements_to_create_trigger(const Connection& source) {
  const std::string create_table =
      "CREATE TABLE IF NOT EXISTS asn.ibmsnap_partitions (publication_entry oid NOT NULL, "
      "table_oid oid NOT NULL, partition_oid oid NOT NULL, partition_file oid NOT NULL, "
      "former_identity text)";
  const std::string create_trigger =
      "CREATE EVENT TRIGGER synchpoint_partitions ON ddl_command_end WHEN TAG IN ('CREATE "
      "TABLE', 'ALTER TABLE', 'CREATE SCHEMA') EXECUTE FUNCTION asn.ibmsnap_publish_partitions()";
  return {create_table,
          // Another publication may be for all tables, and Capture deletes these rows.
          "ALTER TABLE asn.ibmsnap_partitions REPLICA IDENTITY FULL",
          "DROP FUNCTION IF EXISTS asn.ibmsnap_publish_partitions()",
          "CREATE FUNCTION asn.ibmsnap_publish_partitions() RETURNS event_trigger LANGUAGE plpgsql "
          "SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '500ms' "
          "SET jit = off AS " +
              source.dialect().literal(embedded_sql("postgresql/partition_trigger.sql")),
          create_trigger, "ALTER EVENT TRIGGER synchpoint_partitions ENABLE ALWAYS"};
}

}  // namespace

std::optional<PartitionedTable> read_partitioned_table(Connection& source, int64_t oid) {
  const RowBatch found = source.query(embedded_sql("postgresql/partitioned_table.sql"), {oid});
  if (found.empty()) return std::nullopt;
  Fields fields(found[0]);
  PartitionedTable table{fields.table_name(), fields.integer(), fields.flag(),
                         fields.flag(),       fields.flag(),    fields.flag()};
  // The trigger reads the register.
  if (source.is_distributed()) table.may_create_trigger = table.has_trigger = false;
  return table;
}

Strings statements_for_future_partitions(const Connection& source, const PartitionedTable& table) {
  if (table.published != 0) {
    if (table.passes_on_identity) return {};
    return {
        fmt::format("ALTER PUBLICATION {} DROP TABLE ONLY {}", kPublication, quote(table.name))};
  }
  if (table.has_trigger) return {};
  if (table.may_create_trigger) return statements_to_create_trigger(source);
  if (!table.passes_on_identity) return {};
  // The lock reaches every level, and so waits for partitions that are being created.
  return {publish_under_lock(table.name, quote(table.name), "SHARE UPDATE EXCLUSIVE")};
}

Strings statements_to_remove_trigger() {
  return {"DROP FUNCTION IF EXISTS asn.ibmsnap_publish_partitions() CASCADE",
          "DROP TABLE IF EXISTS asn.ibmsnap_partitions"};
}

std::vector<AnnouncedPartition> read_announced_partitions(Connection& source) {
  if (!has_announcements(source)) return {};
  return map_to(source.query("SELECT table_oid, partition_oid, partition_file, former_identity, "
                             "EXISTS (SELECT FROM pg_publication_rel WHERE oid = publication_entry "
                             "AND prrelid = partition_oid) FROM asn.ibmsnap_partitions"),
                [](Row row) {
                  Fields fields(row);
                  return AnnouncedPartition{fields.integer(), fields.integer(), fields.integer(),
                                            fields.text(), fields.flag()};
                });
}

void forget_announced_partition(Connection& source, int64_t oid) {
  if (!has_announcements(source)) return;
  source.execute("DELETE FROM asn.ibmsnap_partitions WHERE partition_oid = CAST(? AS oid)", {oid});
}

}  // namespace synchpoint::capture
