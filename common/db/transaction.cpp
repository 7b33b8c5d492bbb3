#include "common/db/transaction.hpp"

#include <atomic>

#include "common/base/log.hpp"

namespace synchpoint {
namespace {

// Returns whether the step ran. Rolling back fails only if the session or its transaction is
// gone already, and the error that is being thrown says why.
template <typename Step>
bool try_to(Step step) noexcept {
  try {
    step();
    return true;
  } catch (const std::exception& error) {
    log::write(log::Level::Debug, error.what());
    return false;
  }
}

std::string next_savepoint_name() {
  static std::atomic<uint64_t> count{0};
  return fmt::format("synchpoint_{}", ++count);
}

void begin(Connection& connection, Access access) {
  connection.dialect().begin(connection, access);
  connection.set_spoiled(false);
}

}  // namespace

Transaction::Transaction(Connection& connection, Access access) : connection_(&connection) {
  begin(connection, access);
  connection.set_in_transaction(true);
}

Transaction::~Transaction() {
  if (connection_ == nullptr) return;
  try_to([this] { connection_->dialect().roll_back(*connection_); });
  connection_->set_in_transaction(false);
}

void Transaction::end_of_ddl() {
  if (!connection_->dialect().ddl_is_transactional()) begin(*connection_, Access::Write);
}

void Transaction::commit() {
  if (connection_->spoiled()) throw Failure("cannot commit: a statement of the transaction failed");
  connection_->dialect().commit(*connection_);
  connection_->set_in_transaction(false);
  connection_ = nullptr;
}

Savepoint::Savepoint(Connection& connection)
    : connection_(&connection), name_(next_savepoint_name()) {
  // After a failure the server may have ended the transaction; what followed would commit alone.
  if (connection.spoiled()) throw TryLater("the server has rolled the transaction back");
  if (connection.dialect().has_savepoints()) connection.execute("SAVEPOINT " + name_);
}

Savepoint::~Savepoint() {
  if (connection_ == nullptr) return;
  const bool undone = connection_->dialect().has_savepoints() && try_to([this] {
                        connection_->execute("ROLLBACK TO SAVEPOINT " + name_);
                        connection_->execute("RELEASE SAVEPOINT " + name_);
                      });
  connection_->set_spoiled(!undone);
}

void Savepoint::keep() {
  if (connection_->dialect().has_savepoints()) connection_->execute("RELEASE SAVEPOINT " + name_);
  connection_ = nullptr;
}

}  // namespace synchpoint
