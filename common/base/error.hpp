#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace synchpoint {

enum class ExitCode { Done = 0, Failed = 1, Usage = 2, Differences = 3, TryLater = 75 };

// Anything that ends a command or a set's cycle. The message gives the cause and the remedy.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ExitCode code() const { return code_; }

 private:
  ExitCode code_;
};

template <ExitCode Code>
class ErrorWithCode : public Error {
 public:
  template <typename... Args>
  explicit ErrorWithCode(fmt::format_string<Args...> format, Args&&... args)
      : Error(Code, fmt::format(format, std::forward<Args>(args)...)) {}
};

using Failure = ErrorWithCode<ExitCode::Failed>;
using UsageError = ErrorWithCode<ExitCode::Usage>;
using TryLater = ErrorWithCode<ExitCode::TryLater>;

// SIGTERM or SIGINT ended work that had not been committed.
class Interrupted : public Error {
 public:
  Interrupted() : Error(ExitCode::TryLater, "stopped by a signal; the next run goes on") {}
};

// What a database's error means to us, decided by its code and never by its message.
enum class Fault {
  ConnectionLost,  // or never made; the outcome of a commit is unknown
  Contention,      // a deadlock, a lock time-out, an object in use
  NoSpace,
  UniqueViolation,
  ForeignKeyViolation,
  BadValue,  // the column's type or a check refuses it
  Denied,
  Undefined,  // no such table, column, type or database
  Other,
};

class DatabaseError : public Error {
 public:
  DatabaseError(Fault fault, std::string sqlstate, const std::string& message)
      : Error(code_for(fault), message), fault_(fault), sqlstate_(std::move(sqlstate)) {}

  Fault fault() const { return fault_; }
  const std::string& sqlstate() const { return sqlstate_; }
  // Whether the same work may succeed later without a change to any definition or right.
  bool transient() const { return code() == ExitCode::TryLater || fault_ == Fault::NoSpace; }

 private:
  static ExitCode code_for(Fault fault) {
    if (fault == Fault::ConnectionLost || fault == Fault::Contention) return ExitCode::TryLater;
    return fault == Fault::Denied ? ExitCode::Usage : ExitCode::Failed;
  }

  Fault fault_;
  std::string sqlstate_;
};

}  // namespace synchpoint
