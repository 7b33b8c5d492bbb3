#include "apply/engines/mariadb/row_statements.hpp"

#include <algorithm>
#include <map>
#include "apply/engines/mariadb/pages.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

using HashCounts = std::map<std::string, int64_t>;

// Equal for just the rows whose values are spelt the same.
std::string row_hash(WrittenColumns columns) {
  return fmt::format("LEFT(SHA2(CONCAT_WS(' ', {}), 256), 32)",
                     join(columns, ", ", [](const WrittenColumn& written) {
                       return fmt::format("IFNULL(SHA2(CAST({} AS BINARY), 256), '')",
                                          as_string(written));
                     }));
}

HashCounts read_counts(Connection& target, WrittenColumns columns, const std::string& from) {
  HashCounts counts;
  for (const Row row :
       target.query(fmt::format("SELECT {}, count(*) FROM {} GROUP BY 1", row_hash(columns), from)))
    counts[Fields(row).text()] = Fields(row.from(1)).integer();
  return counts;
}

// As the table would store the rows. Empty if this user may not make a temporary table.
std::optional<HashCounts> count_by_hash(Connection& target, TargetDdl& ddl, BulkInsert into,
                                        WrittenColumns columns, const RowBatch& rows) {
  const std::string table = std::exchange(into.table, "ibmsnap_gone");
  try {
    target.execute("DROP TEMPORARY TABLE IF EXISTS ibmsnap_gone");
    ddl.create_keyless_as(
        into.table, fmt::format("SELECT {} FROM {} WHERE 1 = 0", join(into.columns, ", "), table),
        /*is_temporary=*/true);
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;
    target.set_spoiled(false);
    return std::nullopt;
  }
  target.insert(into, rows);
  return read_counts(target, columns, into.table);
}

}  // namespace

BulkInsert as_upsert(BulkInsert into, const std::string& first) {
  into.on_conflict =
      " ON DUPLICATE KEY UPDATE " + first + join(into.columns, ", ", [](const std::string& name) {
        return fmt::format("{0} = VALUES({0})", name);
      });
  return into;
}

// An insert fires other triggers, and has its checks see the defaults of columns that it omits.
bool upsert_equals_update(const TableShape& table, WrittenColumns values, WrittenColumns key) {
  const auto stored = std::count_if(table.columns.begin(), table.columns.end(),
                                    [](const Column& column) { return !column.generation; });
  return table.triggers.empty() && values.front().column.name != key.front().column.name &&
         values.size() + key.size() == static_cast<size_t>(stored);
}

// The server's count of rows cannot tell one that it has inserted from one that it has left as it
// was, so the statement keeps its own.
bool overwrite_all(Connection& target, const BulkInsert& into, WrittenColumns key,
                   const RowBatch& rows) {
  const std::string is_same_key = join(key, " AND ", [](const WrittenColumn& written) {
    return fmt::format("{0} = VALUES({0})", quote(written.column.name));
  });
  const std::string count =
      fmt::format("{0} = IF(@ibmsnap_found := @ibmsnap_found + ({1}), {0}, {0}), ",
                  quote(key.front().column.name), is_same_key);
  Savepoint savepoint(target);
  try {
    target.execute("SET @ibmsnap_found = 0");
    target.insert(as_upsert(into, count), rows);
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    return false;
  }
  if (target.query_value("SELECT @ibmsnap_found") != std::to_string(rows.size())) return false;
  savepoint.keep();
  return true;
}

// Two passes over the table; and a part of one for each row of which some equals must stay.
std::optional<int64_t> delete_by_hash(Connection& target, TargetDdl& ddl, const BulkInsert& into,
                                      WrittenColumns columns, const RowBatch& rows) {
  const auto wanted = count_by_hash(target, ddl, into, columns, rows);
  if (!wanted) return std::nullopt;
  const auto having = [&](const Strings& hashes) {
    return fmt::format("{} WHERE {} IN ('{}')", into.table, row_hash(columns),
                       join(hashes, "', '"));
  };
  int64_t deleted = 0;
  Strings whole;
  for (const auto& [hash, found] : read_counts(
           target, columns, having(map_to(*wanted, [](auto& entry) { return entry.first; })))) {
    if (found <= wanted->at(hash)) {
      whole.push_back(hash);
    } else {
      deleted +=
          target.execute(fmt::format("DELETE FROM {} LIMIT {}", having({hash}), wanted->at(hash)));
    }
  }
  return deleted + (whole.empty() ? 0 : target.execute("DELETE FROM " + having(whole)));
}

}  // namespace synchpoint::apply
