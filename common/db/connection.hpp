#pragma once

#include <memory>
#include <span>
#include <string>

#include <functional>
#include "common/base/stop.hpp"
#include "common/db/address.hpp"
#include "common/db/row_batch.hpp"
#include "common/db/table_shape.hpp"
#include "common/db/values.hpp"

namespace synchpoint {

class Dialect;
class Lock;

// A query whose result may be of any size.
struct Select {
  Strings columns;         // expressions
  std::string from;        // all that follows FROM
  bool raw_bytes = false;  // the columns are binary strings, wanted as they are
  bool packed = false;     // each row comes as one field, in the connection's packed_format()
  // If set, each batch passes through it before anyone sees it, and no error quotes a value.
  // Several threads may call it.
  std::function<RowBatch(const RowBatch&)> rework;
};

// Until a stream has ended, its connection can do nothing else. Destroying it sooner may close
// the connection.
class RowStream {
 public:
  virtual ~RowStream() = default;
  // Replaces `batch` with the next rows, about kBatchBytes of them; false at the end.
  // A broken fetch throws: it never looks like the end.
  virtual bool next(RowBatch& batch) = 0;
};

// How a field is handed to a driver that binds parameters.
enum class Binding {
  Text,
  Bytes,
  Integer,
  Double,
  Tagged,  // as its tag says; without one as text, for the column's affinity to convert
  // For a database that cannot be trusted to make these of text.
  Boolean,
  Decimal,
  Single,
  Date,
  Time,
  DateTime,
};

struct BulkInsert {
  std::string table;  // quoted, as are the columns
  Strings columns;
  std::vector<Binding> bindings;  // one for each column, or none if all are text
  std::string on_conflict;        // a clause that follows VALUES, where rows are sent that way
  bool packed = false;            // the rows are those of a packed Select
  bool may_skip_rows = false;     // a trigger may; otherwise that is an error
};

// Inserts any number of batches. Like a stream, it occupies its connection until it has finished.
class RowLoader {
 public:
  virtual ~RowLoader() = default;
  virtual void add(const RowBatch& rows) = 0;
  virtual void finish() = 0;
  // For a caller that will roll back, and wants to keep the connection.
  virtual void give_up() {}
};

// A session with a database, for one thread at a time. Errors are DatabaseError. `?` marks a
// parameter only in statements that are given some.
class Connection {
 public:
  Connection(Address address, const Dialect& dialect)
      : address_(std::move(address)), dialect_(&dialect) {}
  virtual ~Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  const Address& address() const { return address_; }
  const Dialect& dialect() const { return *dialect_; }

  // A source's *store* has its control tables and changes. That is the source itself, or else its
  // distribution database, to which a second connection is made on first use.
  Connection& store();
  bool is_distributed() const { return address_.distribution() != nullptr; }
  // Whether this is such a second connection.
  bool is_remote_store() const { return address_.store_number() != 0; }
  using StoreOpener = std::unique_ptr<Connection> (*)(Connection& source);
  void set_store_opener(StoreOpener open) { open_store_ = open; }

  void use_store(int number) { address_.set_store_number(number); }

  // "register" gives asn.ibmsnap_register, or ibmsnap_register. A distribution database's second
  // store has ibmsnap_2.ibmsnap_register, or ibmsnap_2_register.
  TableName control_table(std::string_view short_name) const;

  // Returns the number of rows that the statement matched.
  int64_t execute(const std::string& sql, const Params& params = {}) {
    return run(sql, params).matched;
  }
  // For results that are small.
  RowBatch query(const std::string& sql, const Params& params = {}) {
    return run(sql, params).rows;
  }
  // The same two for a statement of our own that may come again soon, so that its plan is worth
  // keeping.
  int64_t execute_often(const std::string& sql, const Params& params = {}) {
    return run_often(sql, params).matched;
  }
  RowBatch query_often(const std::string& sql, const Params& params = {}) {
    return run_often(sql, params).rows;
  }
  // The first field of the first row; empty if there is no row or it is NULL.
  std::optional<std::string> query_value(const std::string& sql, const Params& params = {});
  Strings query_column(const std::string& sql, const Params& params = {});
  bool query_flag(const std::string& sql, const Params& params = {});

  // What its dialect says of this database; see there.
  bool table_exists(const TableName& name);
  bool name_is_taken(const TableName& name);
  Strings tables_beside_control();
  std::optional<TableShape> describe(const TableName& name);
  std::optional<TableShape> describe_source(const TableName& name);
  std::unique_ptr<Lock> try_lock(const std::string& name);

  // Runs the statement once for each row of parameters; returns the rows matched in all.
  virtual int64_t execute_each(const std::string& sql, std::span<const Binding> bindings,
                               const RowBatch& rows) = 0;
  // Must be called within a transaction.
  std::unique_ptr<RowStream> stream(const Select& select);
  virtual std::unique_ptr<RowLoader> load(const BulkInsert& into) = 0;
  void insert(const BulkInsert& into, const RowBatch& rows);
  // Names the engine's own form of a row, in which it can pass between two connections unread.
  // Empty if the driver has none.
  virtual std::string_view packed_format() const { return ""; }

  // Wakes the sessions that listen on the channel, if the engine has such a thing. Not within a
  // transaction.
  virtual void notify(const std::string& /*channel*/) {}
  // The session should do nothing else from then on.
  virtual void listen(const std::string& /*channel*/) {}
  // Whether one came within the time.
  virtual bool await_notification(Duration /*limit*/) { return false; }

  // Keeps the application's triggers from firing for this session's writes, or lets them again.
  // Returns false if the client cannot. Not within a transaction.
  virtual bool suspend_triggers(bool /*are_suspended*/) { return false; }
  // True only if it is sure that no proxy stands between it and the server.
  virtual bool is_direct() { return false; }
  // For a file: whether another connection is in a transaction. Not within one of its own.
  virtual bool has_other_readers() { return false; }
  // Closes the file until the next statement. Its session keeps only its settings.
  virtual void rest() {}

  // Whether a statement has failed since the transaction or its last savepoint began. Some drivers
  // report success for a commit that then commits nothing.
  bool spoiled() const { return spoiled_; }
  void set_spoiled(bool spoiled) { spoiled_ = spoiled; }
  // The columns for which a warning that a value was cut is expected, and so is no error.
  const Strings& lax_columns() const { return lax_columns_; }
  void set_lax_columns(Strings names) { lax_columns_ = std::move(names); }
  // Whether statements are the server's own text, which Dialect::respelt() must leave alone.
  bool is_verbatim() const { return is_verbatim_; }
  void set_verbatim(bool is_verbatim) { is_verbatim_ = is_verbatim; }
  // Whether a Transaction is open on it.
  bool in_transaction() const { return in_transaction_; }
  void set_in_transaction(bool open) { in_transaction_ = open; }

 protected:
  struct Outcome {
    RowBatch rows;
    int64_t matched = 0;
  };
  virtual std::unique_ptr<RowStream> open_stream(const Select& select) = 0;
  virtual Outcome run(const std::string& sql, const Params& params) = 0;
  virtual Outcome run_often(const std::string& sql, const Params& params) {
    return run(sql, params);
  }

 private:
  Address address_;
  const Dialect* dialect_;
  StoreOpener open_store_ = nullptr;
  std::unique_ptr<Connection> store_;
  Strings lax_columns_;
  bool spoiled_ = false;
  bool is_verbatim_ = false;
  bool in_transaction_ = false;
};

// Replaces each `?` outside quotes and comments with what `text_for` gives for its index.
std::string replace_markers(std::string_view sql,
                            const std::function<std::string(size_t)>& text_for);

enum class IfMissing { Fail, Create };  // a SQLite file

}  // namespace synchpoint
