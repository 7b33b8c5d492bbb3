// What a cycle is told to do, and how it ends.
#pragma once

#include <optional>
#include "apply/model/member_error.hpp"

namespace synchpoint::apply {

struct CycleOptions {
  bool record_idle = true;         // move the synchpoint even if no member has changes
  bool reports = true;             // write the prune point at the source even after a small block
  size_t jobs = 1;                 // pairs of connections that fill stage tables
  bool recopy = false;             // the refresh-only members are due
  bool without_newcomers = false;  // it leaves out the members that wait for their first copy
  bool off_schedule = false;       // it runs even if it is not due
  ErrorDetail detail = ErrorDetail::Batch;
};

// Why work cannot go on just now. That is no failure, so it is returned and not thrown.
struct Wait {
  enum class For {
    Capture,    // to run, or to get further
    Others,     // another program or transaction
    NextCycle,  // the source has changed since it was read
  };

  For whom = For::Others;
  std::string reason;
};

// For a command, which has no next cycle.
inline void throw_if_waiting(const std::optional<Wait>& wait) {
  if (wait) throw TryLater("{}", wait->reason);
}

struct CycleResult {
  enum class Kind {
    Current,   // the set holds all that Capture had committed
    Advanced,  // run the next cycle at once
    Waiting,
    AwaitingTracer,  // a staged copy can be shown only after Capture has run
    Busy,            // another program holds the set
  };

  // Advanced if there is nothing to wait for but the next cycle.
  static CycleResult after(std::optional<Wait> wait) {
    if (!wait || wait->whom == Wait::For::NextCycle) return {Kind::Advanced};
    return {Kind::Waiting, std::move(wait)};
  }

  Kind kind;
  std::optional<Wait> wait;  // for the last three kinds
  bool recopied = false;
  // With Current: why the set has still not caught up fully.
  std::optional<Wait> held_by;
  bool is_unsettled = false;  // some rows of its replicas are yet to be corrected
};

}  // namespace synchpoint::apply
