#pragma once

#include <map>

#include "common/db/dialect.hpp"
#include "common/engines/standard/statement.hpp"

namespace synchpoint::standard {

// A connection that asks no more of a database than ODBC and entry-level SQL promise: one row to a
// statement, and transactions by the driver's calls. It does itself what our own statements ask
// for with IF EXISTS, IF NOT EXISTS and a final LIMIT.
class Session final : public Connection {
 public:
  // Throws UsageError if the database cannot keep the guarantees.
  Session(const Address& address, const KeyValues& login, std::unique_ptr<Dialect> dialect);

  // The session behind a connection of the standard dialect.
  static Session& of(Connection& connection) { return dynamic_cast<Session&>(connection); }

  const Product& product() const { return product_; }
  TypedStatement new_statement() { return {*this, link_, product_}; }
  // The rows of one of ODBC's catalogue functions, which `call` calls on the handle.
  RowBatch ask_catalog(const std::function<SQLRETURN(SQLHANDLE)>& call);

  void begin(Access access);
  void end(SQLSMALLINT completion);
  // No snapshot can be counted on, so a reader keeps writers off with the locks that it had: this
  // holds one until a transaction of Access::Snapshot ends, and at other times lets it go.
  void hold_while_reading(std::shared_ptr<void> lock);

  int64_t execute_each(const std::string& sql, std::span<const Binding> bindings,
                       const RowBatch& rows) override;
  std::unique_ptr<RowStream> open_stream(const Select& select) override;
  std::unique_ptr<RowLoader> load(const BulkInsert& into) override;

 private:
  Outcome run(const std::string& sql, const Params& params) override;
  void learn_product();
  void check(SQLRETURN code);

  std::unique_ptr<Dialect> own_dialect_;
  odbc::Handle link_{SQL_HANDLE_DBC, odbc::environment()};
  Product product_;
  std::map<std::string, TypedStatement> prepared_;  // some databases forget them at a commit
  bool reading_ = false;
  std::vector<std::shared_ptr<void>> held_;
};

}  // namespace synchpoint::standard
