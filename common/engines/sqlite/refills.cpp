#include "common/engines/sqlite/refills.hpp"

#include "common/engines/sqlite/conflicts.hpp"
#include "common/engines/sqlite/triggers.hpp"

namespace synchpoint::capture {
namespace {

// The changes that are not yet published include all that came after the last check.
constexpr const char* kIsRecent =
    "ibmsnap_commitseq > (SELECT max_commitseq FROM ibmsnap_restart) AND ibmsnap_operation <> 'D'";

}  // namespace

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
  const Strings present = source.query_column(
      "SELECT c.name FROM sqlite_schema t, pragma_table_info(t.tbl_name) c WHERE t.type = "
      "'trigger' AND t.name = ?",
      {prefix + std::string(kInsertTrigger)});
  for (const RegisteredColumn& column : registration.columns) {
    if (column.key_position > 0 && !column.retired() && contains(present, column.name))
      key_.push_back({0, quote(column.name), quote(column.cd_column.value())});
  }
  if (key_.size() != registration.key().size()) key_.clear();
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

bool Refills::is_suspect(std::optional<int64_t> filled) const {
  return !columns_.empty() && (has_lost_values(filled) || differs_from_changes());
}

bool Refills::differs_from_changes() const {
  if (key_.empty())
    return source_.query_flag(fmt::format(
        "SELECT 1 FROM {} WHERE {} AND ibmsnap_operation = 'U' LIMIT 1", cd_, kIsRecent));
  const auto same = [](const Candidate& column) {
    return fmt::format("latest.{} IS live.{} COLLATE BINARY", column.cd_name, column.name);
  };
  return source_.query_flag(
      fmt::format("SELECT 1 FROM (SELECT *, row_number() OVER (PARTITION BY {} ORDER BY "
                  "ibmsnap_commitseq DESC, ibmsnap_intentseq DESC) AS ibmsnap_age FROM {} WHERE "
                  "{}) AS latest JOIN {} AS live ON {} WHERE ibmsnap_age = 1 AND NOT ({}) LIMIT 1",
                  join(key_, ", ", &Candidate::cd_name), cd_, kIsRecent, table_,
                  join(key_, " AND ", same), same(columns_.front())));
}

bool Refills::has_lost_values(std::optional<int64_t> filled) const {
  const std::string recent = fmt::format("{} WHERE {}", cd_, kIsRecent);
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
