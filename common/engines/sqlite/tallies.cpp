#include "common/engines/sqlite/tallies.hpp"

#include "common/base/log.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/sqlite/refills.hpp"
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
  const std::string open =
      net_rows_sql(quote(*cd), "(SELECT coalesce(first_commitseq, commitseq) FROM ibmsnap_unit)");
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
  if (!need_count(scope)) return;
  Registrations registrations = read_register(source_);
  for (const Row row :
       source_.query(fmt::format("SELECT net_rows, registration_id, doubts, other_rows, "
                                 "filled_column, {} - counted_schema FROM {}",
                                 kSchemaVersion, tallies_in(scope)))) {
    Fields fields(row);
    const int64_t net_rows = fields.integer();
    Count& count = counts_.emplace_back(
        Count{fields.small_integer(), fields.integer(), fields.optional(&Fields::integer)});
    if (const auto rows = count_rows(source_, count.registration_id))
      count.found = *rows - net_rows;
    count.filled_column = fields.optional(&Fields::integer);
    const auto statements = fields.optional(&Fields::integer);
    if (statements == 0 && count.filled_column) continue;
    Registration& registration = registrations.at(count.registration_id);
    registration.columns = read_columns(source_, registration.id);
    const Refills refills(source_, registration);
    count.may_be_refilled = statements > 1 && refills.is_suspect(count.filled_column);
    count.filled_column = refills.last_filled();
  }
  counted_at_ = catalogue_version(source_);
}

void Tallies::count_ahead(Scope scope) {
  if (source_.in_transaction() || !exist()) return;
  const Transaction snapshot(source_, Access::Snapshot);
  count(scope);
}

bool Tallies::agree() {
  if (!need_count(Scope::Due)) return true;
  if (need_count(Scope::Uncounted)) return false;
  std::optional<Transaction> snapshot;
  if (!source_.in_transaction()) snapshot.emplace(source_, Access::Snapshot);
  const std::string state =
      catalogue_version(source_) + " " +
      source_.query_value("SELECT sum(doubts) FROM ibmsnap_tally").value_or("");
  if (state == agreed_at_) return true;
  count(Scope::Due);
  counted_at_.reset();
  if (any_of(counts_, [](const Count& count) { return count.is_wrong() || count.may_be_refilled; }))
    return false;
  agreed_at_ = state;
  return true;
}

Tallies::Doubted Tallies::settle(Scope scope) {
  if (!exist()) return {};
  if (counted_at_ != catalogue_version(source_)) count(scope);
  counted_at_.reset();
  Doubted doubted;
  for (const Count& count : counts_) {
    if (count.is_wrong()) doubted.miscounted.push_back(count.registration_id);
    if (count.may_be_refilled) doubted.refilled.push_back(count.registration_id);
    source_.execute(fmt::format("UPDATE ibmsnap_tally SET other_rows = ?, counted_doubts = ?, "
                                "filled_column = max(coalesce(filled_column, -1), ?), "
                                "counted_schema = {} WHERE registration_id = ?",
                                kSchemaVersion),
                    {count.found, count.doubts, count.filled_column, count.registration_id});
  }
  source_.execute(fmt::format("{}counted_schema IS NOT NULL AND registration_id NOT IN {}",
                              kRestartTally, kActiveIds));
  return doubted;
}

void Tallies::pass_own_ddl() {
  if (!exist()) return;
  source_.execute(fmt::format(
      "UPDATE ibmsnap_tally SET counted_schema = {0} WHERE counted_schema <> {0}", kSchemaVersion));
}

std::string net_rows_sql(const std::string& cd, std::string_view commitseq) {
  return fmt::format(
      "(SELECT coalesce(sum((ibmsnap_operation = 'I') - (ibmsnap_operation = 'D')), 0) FROM {} "
      "WHERE ibmsnap_commitseq >= {})",
      cd, commitseq);
}

void provide_tally(Connection& source, int registration_id) {
  ControlTables(source).run_script("sqlite/tally.sql");
  source.execute(
      "INSERT INTO ibmsnap_tally (registration_id) VALUES (?) ON CONFLICT DO UPDATE SET "
      "filled_column = NULL, doubts = doubts + 1",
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
