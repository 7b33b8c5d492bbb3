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
        target_(target) {}

  const TableName& target() const { return target_; }

 private:
  TableName target_;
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

// A row has no value for a column that is NOT NULL.
class RefusedNull : public MemberError {
 public:
  RefusedNull(const MemberError& error, std::string column)
      : MemberError(error), column_(std::move(column)) {}
  const std::string& column() const { return column_; }

 private:
  std::string column_;
};

// The table could not be altered as its source was.
class UnfollowedChange : public MemberError {
 public:
  using MemberError::MemberError;
};

// The SQLSTATE of a value that Apply itself has judged.
constexpr const char* kUnfitValue = "22000";

enum class ErrorDetail { Batch, Row };

}  // namespace synchpoint::apply
