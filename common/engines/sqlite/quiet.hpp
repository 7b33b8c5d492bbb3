// When the programs may write to a source's file. A transaction of the application's that has read,
// and then finds that another connection has written, fails at once, whatever its busy timeout. So
// our bookkeeping waits until the file is quiet, or else for a long time.
#pragma once

#include <filesystem>
#include <optional>
#include "common/base/timestamp.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::capture {

constexpr std::chrono::minutes kLongestDeferral{10};

// No registered table was written just now, and no other connection is in a transaction.
bool is_quiet(Connection& source);
// Waits for as long as it takes a file that is left alone to become that.
void await_quiet(Connection& source);
// When the changes that are not yet published have waited long enough. Empty if there are none.
std::optional<Timestamp> publishing_is_due(Connection& source);

// Lets a daemon keep a quiet file closed. The last connection to close moves the WAL into the file,
// so an application that has closed it can then copy it whole.
class FileWatch {
 public:
  explicit FileWatch(Connection& source) : source_(source) {}

  // Calls it unless the file is surely as it was the last time.
  void look(const std::function<void()>& read);

 private:
  using Stamps = std::vector<std::pair<std::filesystem::file_time_type, uintmax_t>>;

  Stamps stamps() const;

  Connection& source_;
  Stamps seen_;
  Deadline next_look_;
};

}  // namespace synchpoint::capture
