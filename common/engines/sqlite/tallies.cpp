#include "common/engines/sqlite/tallies.hpp"

#include "common/base/log.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/sqlite/triggers.hpp"

namespace synchpoint::capture {
namespace {

constexpr const char* kSchemaVersion = "(SELECT schema_version FROM pragma_schema_version)";
constexpr const char* kRestartTally =
    "UPDATE ibmsnap_tally SET other_rows = NULL, counted_schema = NULL WHERE ";
// The triggers of the others record nothing.
constexpr const char* kActiveIds =
    "(SELECT registration_id FROM ibmsnap_register WHERE state = 'A')";

std::string tallies_in(Tallies::Scope scope) {
  return fmt::format(
      "ibmsnap_tally WHERE registration_id IN {} AND ({})", kActiveIds,
      scope == Tallies::Scope::Uncounted
          ? "counted_schema IS NULL"
          : fmt::format("counted_schema IS NOT {} OR doubts <> counted_doubts", kSchemaVersion));
}

// Of the table that has the registration's triggers, whatever it is called now, before the open
// unit of work. Empty if there is none, or if only the application can read it.
std::optional<int64_t> count_rows(Connection& source, int registration_id) {
  const auto table =
      source.query_value("SELECT tbl_name FROM sqlite_schema WHERE type = 'trigger' AND name = ?",
                         {trigger_prefix(registration_id) + std::string(kInsertTrigger)});
  const auto cd = source.query_value(
      "SELECT cd_table FROM ibmsnap_register WHERE registration_id = ?", {registration_id});
  if (!table || !cd) return std::nullopt;
  const std::string open = net_rows_sql(quote(*cd), "(SELECT commitseq FROM ibmsnap_unit)");
  // An index is quicker to count, but may have a collation of the application's own.
  for (const char* way : {"", " NOT INDEXED"}) {
    try {
      return Fields(source.query(fmt::format("SELECT (SELECT count(*) FROM {}{}) - {}",
                                             quote(*table), way, open))[0])
          .integer();
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      source.set_spoiled(false);
      log::debug("cannot count {}: {}", *table, error.what());
    }
  }
  return std::nullopt;
}

}  // namespace

// A file that an earlier version registered has none until its triggers are made anew.
bool Tallies::exist() {
  exist_ = exist_ || ControlTables(source_).exists("tally");
  return exist_;
}

bool Tallies::need_count(Scope scope) {
  return exist() && source_.query_flag("SELECT 1 FROM " + tallies_in(scope) + " LIMIT 1");
}

void Tallies::count(Scope scope) {
  counts_.clear();
  for (const Row row : source_.query("SELECT net_rows, registration_id, doubts, other_rows FROM " +
                                     tallies_in(scope))) {
    Fields fields(row);
    const int64_t net_rows = fields.integer();
    Count& count = counts_.emplace_back(
        Count{fields.small_integer(), fields.integer(), fields.optional(&Fields::integer)});
    if (const auto rows = count_rows(source_, count.registration_id))
      count.found = *rows - net_rows;
  }
  counted_at_ = catalogue_version(source_);
}

void Tallies::count_ahead(Scope scope) {
  if (source_.in_transaction() || !exist()) return;
  const Transaction snapshot(source_, Access::Snapshot);
  count(scope);
}

std::vector<int> Tallies::settle(Scope scope) {
  if (!exist()) return {};
  if (counted_at_ != catalogue_version(source_)) count(scope);
  counted_at_.reset();
  std::vector<int> wrong;
  for (const Count& count : counts_) {
    if (count.expected && count.found && count.expected != count.found)
      wrong.push_back(count.registration_id);
    source_.execute(fmt::format("UPDATE ibmsnap_tally SET other_rows = ?, counted_doubts = ?, "
                                "counted_schema = {} WHERE registration_id = ?",
                                kSchemaVersion),
                    {count.found, count.doubts, count.registration_id});
  }
  source_.execute(fmt::format("{}counted_schema IS NOT NULL AND registration_id NOT IN {}",
                              kRestartTally, kActiveIds));
  return wrong;
}

void Tallies::pass_own_ddl() {
  if (!exist()) return;
  source_.execute(fmt::format(
      "UPDATE ibmsnap_tally SET counted_schema = {0} WHERE counted_schema <> {0}", kSchemaVersion));
}

std::string net_rows_sql(const std::string& cd, std::string_view commitseq) {
  return fmt::format(
      "(SELECT coalesce(sum((ibmsnap_operation = 'I') - (ibmsnap_operation = 'D')), 0) FROM {} "
      "WHERE "
      "ibmsnap_commitseq = {})",
      cd, commitseq);
}

void provide_tally(Connection& source, int registration_id) {
  ControlTables(source).run_script("sqlite/tally.sql");
  source.execute("INSERT OR IGNORE INTO ibmsnap_tally (registration_id) VALUES (?)",
                 {registration_id});
}

void restart_tally(Connection& source, int registration_id) {
  source.execute(fmt::format("{}registration_id = ?", kRestartTally), {registration_id});
}

void drop_tally(Connection& source, int registration_id) {
  const ControlTables tables(source);
  if (tables.exists("tally")) tables.remove("tally", {{"registration_id", registration_id}});
}

std::string catalogue_version(Connection& source) {
  return source
      .query_value(
          "SELECT schema_version || ' ' || register_level FROM pragma_schema_version, "
          "ibmsnap_restart")
      .value_or("");
}

}  // namespace synchpoint::capture
