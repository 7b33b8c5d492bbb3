// The commands that define sets may be the first to open their target, which may be a SQLite file.
#pragma once

#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// Takes a SQLite file away again if the command that made it fails.
class NewFileGuard {
 public:
  explicit NewFileGuard(const Address& target);
  ~NewFileGuard();
  NewFileGuard(const NewFileGuard&) = delete;
  NewFileGuard& operator=(const NewFileGuard&) = delete;

  void keep() { path_.clear(); }

 private:
  std::string path_;
};

// Takes kDefinitionsLock, or throws TryLater. The file stays if it proves to be another's work.
std::unique_ptr<Lock> lock_definitions(Target& target, NewFileGuard& new_file);

// What a dry run opens. Opening a SQLite target creates it, or puts it in WAL mode, so where either
// would happen a temporary copy stands in for it.
class StandIn {
 public:
  explicit StandIn(const Address& target);
  ~StandIn();
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;

  const Address& address() const { return address_; }

 private:
  Address address_;
  std::string folder_;
};

}  // namespace synchpoint::apply
