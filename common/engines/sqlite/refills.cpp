#include "common/engines/sqlite/refills.hpp"

#include "common/engines/sqlite/conflicts.hpp"
#include "common/engines/sqlite/triggers.hpp"

namespace synchpoint::capture {

Refills::Refills(Connection& source, const Registration& registration)
    : source_(source), registration_id_(registration.id), cd_(quote(registration.cd)) {
  const std::string prefix = trigger_prefix(registration.id);
  for (const Row row : source.query(
           "SELECT t.tbl_name, was.cid, c.name, c.dflt_value FROM sqlite_schema t, "
           "pragma_table_info(t.tbl_name) c JOIN pragma_table_info(?) was ON was.name = c.name "
           "WHERE t.type = 'trigger' AND t.name = ? AND c.pk = 0 ORDER BY was.cid DESC",
           {prefix + std::string(kNullsTable), prefix + std::string(kInsertTrigger)})) {
    Fields fields(row);
    table_ = quote(fields.text());
    const int64_t number = fields.integer();
    const std::string name = fields.text();
    for (const RegisteredColumn& column : registration.columns) {
      if (column.name == name && column.cd_column && !column.retired())
        columns_.push_back({number, quote(name), quote(*column.cd_column),
                            default_expression(row[3].value_or("NULL"))});
    }
  }
}

std::string Refills::last_filled_sql(std::string Candidate::*name) const {
  return fmt::format("coalesce(max(CASE {} END), -1)",
                     join(columns_, " ", [name](const Candidate& column) {
                       return fmt::format("WHEN {} IS NOT ({}) COLLATE BINARY THEN {}",
                                          column.*name, column.default_value, column.number);
                     }));
}

std::string Refills::note_changes() const {
  if (columns_.empty()) return "";
  return fmt::format(
      "\n  UPDATE ibmsnap_tally SET filled_column = max(filled_column, (SELECT {} FROM {} WHERE "
      "ibmsnap_commitseq >= NEW.commitseq AND ibmsnap_operation <> 'D'))\n    WHERE "
      "registration_id = {} AND filled_column < {};",
      last_filled_sql(&Candidate::cd_name), cd_, registration_id_, columns_.front().number);
}

int64_t Refills::last_filled() const {
  if (columns_.empty()) return -1;
  return Fields(source_.query(fmt::format("SELECT {} FROM {} NOT INDEXED",
                                          last_filled_sql(&Candidate::name), table_))[0])
      .integer();
}

// The changes that are not yet published include all that came after the last check.
bool Refills::is_suspect(std::optional<int64_t> filled) const {
  if (columns_.empty()) return false;
  const std::string recent = cd_ +
                             " WHERE ibmsnap_commitseq > (SELECT max_commitseq FROM "
                             "ibmsnap_restart) AND ibmsnap_operation <> 'D'";
  const int64_t last =
      std::max(filled.value_or(columns_.front().number),
               Fields(source_.query(fmt::format("SELECT {} FROM {}",
                                                last_filled_sql(&Candidate::cd_name), recent))[0])
                   .integer());
  const Candidate* column = find_by(
      columns_, [last](const Candidate& each) { return each.number <= last; }, true);
  return column != nullptr &&
         source_.query_flag(
             fmt::format("SELECT sum(is_filled) < count(*) AND sum(is_filled) <= (SELECT count(*) "
                         "FROM {0} AND {1} IS NOT ({2}) COLLATE BINARY) FROM (SELECT {3} IS NOT "
                         "({2}) COLLATE BINARY AS is_filled FROM {4} NOT INDEXED)",
                         recent, column->cd_name, column->default_value, column->name, table_));
}

}  // namespace synchpoint::capture
