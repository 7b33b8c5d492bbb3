#pragma once

#include "apply/cycle/turn.hpp"
#include "apply/engine/endpoints.hpp"
#include "apply/member/member_error.hpp"

namespace synchpoint::apply {

struct ReplicaLink;

struct CycleOptions {
  bool record_idle = true;    // move the synchpoint even if no member has changes
  size_t jobs = 1;            // pairs of connections that fill stage tables
  bool recopy = false;        // the refresh-only members are due
  bool may_copy = true;       // otherwise a cycle that finds long work to do only ends
  bool off_schedule = false;  // it runs even if it is not due
  ErrorDetail detail = ErrorDetail::Batch;
};

struct CycleResult {
  enum class Kind {
    Current,   // the set holds all that Capture had committed
    Advanced,  // run the next cycle at once
    Waiting,
    AwaitingTracer,  // a staged copy can be shown only after Capture has run
    Busy,            // another program holds the set
  };

  Kind kind;
  std::string reason;  // for waiting
  bool recopied = false;
  std::optional<std::string> held_by;  // why a current set is short of that all the same
  bool is_unsettled = false;           // some rows of its replicas are yet to be corrected
};

// One set and its two ends, for the length of one cycle.
struct SetInHand {
  Source& source;
  Target& target;
  SubscriptionSet set;
  std::vector<Member> members;
  TrailEntry trail;
  std::optional<Turn> turn;     // without one it only gets its members loaded
  ReplicaLink* link = nullptr;  // if it has replicas

  // Fences, and begins to write; the set's row must still be as it was read. If it `does_work`, the
  // user's statements run here and in record().
  void begin_writing(bool does_work = true) const;
  // The set as it is once it has reached `position`, which Capture has committed.
  SubscriptionSet at(Position position) const;
  // Tells the user, in the log and in the trail.
  void report(const Member& member, const std::string& message) const;
  // Saves `next` as the set's row, in the caller's transaction.
  void record(SubscriptionSet next, bool did_work);
  // Only after the commit, as is the next.
  void end_work() const;
  void publish_prune_point() const;
};

}  // namespace synchpoint::apply
