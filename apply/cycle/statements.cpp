#include "apply/cycle/statements.hpp"

#include <cctype>
#include "common/db/transaction.hpp"
#include "common/log.hpp"

namespace synchpoint::apply {
namespace {

// The states may stand apart, or run together.
bool accepts(std::string list, const std::string& sqlstate) {
  constexpr size_t kStateLength = 5;
  std::erase_if(list, [](unsigned char c) { return std::isalnum(c) == 0; });
  for (size_t at = 0; at < list.size(); at += kStateLength) {
    if (to_upper(list.substr(at, kStateLength)) == sqlstate) return true;
  }
  return false;
}

// Its savepoint is gone if it has committed, as DDL does on MariaDB.
void run_within_transaction(Connection& connection, const std::string& sql,
                            const std::string& name) {
  Savepoint savepoint(connection);
  connection.execute(sql);
  try {
    savepoint.keep();
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw Failure("{} ended the cycle's transaction. Change or delete it.", name);
  }
}

}  // namespace

void run_statements(const SetInHand& hand, Moment moment) {
  if (!hand.set.has_statements) return;
  const RowBatch rows =
      ControlTables(*hand.target.connection)
          .select("subs_stmts", "stmt_number, sql_stmt, accept_sqlstates",
                  {{"set_name", hand.set.name}, {"before_or_after", static_cast<char>(moment)}},
                  "ORDER BY stmt_number");
  for (const Row row : rows) {
    Fields fields(row);
    const std::string name = fmt::format("statement {} {} of ibmsnap_subs_stmts",
                                         static_cast<char>(moment), fields.integer());
    const std::string sql = fields.text();
    const bool at_source = moment == Moment::SourceBefore || moment == Moment::SourceAfter;
    try {
      if (at_source) {
        hand.source.connection->execute(sql);
      } else {
        run_within_transaction(*hand.target.connection, sql, name);
      }
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      if (!at_source && !hand.target.connection->dialect().has_savepoints()) {
        throw DatabaseError(
            Fault::Other, error.sqlstate(),
            fmt::format("{} failed: {}. Mend it: with standard SQL no error can be accepted.", name,
                        error.what()));
      }
      if (!accepts(fields.text(), error.sqlstate())) {
        throw DatabaseError(
            Fault::Other, error.sqlstate(),
            fmt::format("{} failed: {}. Mend it, or add {} to its accept_sqlstates.", name,
                        error.what(), error.sqlstate()));
      }
      log::debug("set {}: {}: accepted {}", hand.set.name, name, error.what());
    }
  }
}

}  // namespace synchpoint::apply
