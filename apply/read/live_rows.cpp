#include "apply/read/live_rows.hpp"

#include <fmt/format.h>
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

// A condition on the rows of a history that are up to a position, and follow its last truncation.
std::string since_truncation(Connection& connection, const TableName& table,
                             std::optional<Position> as_of) {
  const std::string bound = as_of ? fmt::format("ibmsnap_commitseq <= {}", as_of->value) : "1 = 1";
  const RowBatch last =
      connection.query(fmt::format("SELECT ibmsnap_commitseq, ibmsnap_intentseq FROM {} WHERE "
                                   "ibmsnap_operation = 'T' AND {} ORDER BY 1 DESC, 2 DESC LIMIT 1",
                                   quote(table), bound));
  if (last.empty()) return bound;
  Fields fields(last[0]);
  const int64_t position = fields.integer();
  return fmt::format(
      "{0} AND ibmsnap_commitseq >= {1} AND (ibmsnap_commitseq > {1} OR ibmsnap_intentseq > {2})",
      bound, position, fields.integer());
}

// An update that moves a key counts as a delete of the old one too.
std::string deletes_by_updates(const Registration& ccd, const TableShape& table,
                               const std::string& range) {
  Strings moved;
  const std::string columns = join(table.columns, ", ", [&](const Column& column) -> std::string {
    if (to_lower(column.name) == "ibmsnap_operation") return "'D'";
    const RegisteredColumn* known = find_by(ccd.columns, &RegisteredColumn::cd_column, column.name);
    if (known == nullptr || known->key_position == 0 || known->before_column == known->cd_column)
      return quote(column.name);
    moved.push_back(
        fmt::format("{} <> {}", quote(column.name), quote(known->before_column.value())));
    return quote(known->before_column.value());
  });
  if (moved.empty()) return "";
  return fmt::format(" UNION ALL SELECT {} FROM {} WHERE {} AND ibmsnap_operation = 'U' AND ({})",
                     columns, quote(table.name), range, join(moved, " OR "));
}

}  // namespace

std::string live_rows(Connection& connection, const Registration& ccd, const TableShape& table,
                      std::optional<Position> as_of) {
  const std::string alias = quote(table.name.table);
  if (ccd.ccd.value().condensed) {
    return fmt::format("(SELECT * FROM {} WHERE ibmsnap_operation <> 'D') AS {}", quote(table.name),
                       alias);
  }
  const std::string columns = quote_list(map_to(table.columns, &Column::name));
  const std::string range = since_truncation(connection, table.name, as_of);
  return fmt::format(
      "(SELECT {0} FROM (SELECT {0}, row_number() OVER (PARTITION BY {1} ORDER BY "
      "ibmsnap_commitseq DESC, ibmsnap_intentseq DESC) AS ibmsnap_age "
      "FROM (SELECT {0} FROM {2} WHERE {3}{4}) AS changes) AS aged WHERE ibmsnap_age = 1 AND "
      "ibmsnap_operation <> 'D') AS {5}",
      columns, quote_list(ccd.key()), quote(table.name), range,
      deletes_by_updates(ccd, table, range), alias);
}

}  // namespace synchpoint::apply
