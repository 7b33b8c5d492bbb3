#pragma once

#include "common/db/dialect.hpp"

namespace synchpoint {

// Leaving scope without commit() rolls back.
class Transaction {
 public:
  explicit Transaction(Connection& connection, Access access = Access::Write);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  // Begins it anew on an engine whose DDL has committed it.
  void end_of_ddl();
  // If this throws Fault::ConnectionLost the outcome is unknown: reread what was to be written.
  void commit();

 private:
  Connection* connection_;  // null once committed
};

// A part of a transaction that is undone unless it is kept.
class Savepoint {
 public:
  explicit Savepoint(Connection& connection);
  ~Savepoint();
  Savepoint(const Savepoint&) = delete;
  Savepoint& operator=(const Savepoint&) = delete;

  void keep();

 private:
  Connection* connection_;  // null once kept
  std::string name_;
};

}  // namespace synchpoint
