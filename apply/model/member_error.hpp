#pragma once

#include "common/base/error.hpp"
#include "common/base/table_name.hpp"

namespace synchpoint::apply {

// An error that one member's target table caused. The trail records which.
class MemberError : public DatabaseError {
 public:
  MemberError(const TableName& target, const std::string& message, Fault fault = Fault::Other,
              std::string sqlstate = "")
      : DatabaseError(fault, std::move(sqlstate), "table " + to_string(target) + ": " + message),
        target_table_(to_string(target)) {}

  const std::string& target_table() const { return target_table_; }

 private:
  std::string target_table_;
};

// Runs a step for a member. A lasting error of the database's becomes the MemberError that
// `explain` makes of it.
template <typename Step, typename Explain>
auto blaming_member(Step step, Explain explain) {
  try {
    return step();
  } catch (const MemberError&) {
    throw;
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw MemberError(explain(error));
  }
}

// The server refused a batch without saying for which row. Doing the work again with
// ErrorDetail::Row finds it.
class RefusedBatch : public MemberError {
 public:
  using MemberError::MemberError;
};

enum class ErrorDetail { Batch, Row };

}  // namespace synchpoint::apply
