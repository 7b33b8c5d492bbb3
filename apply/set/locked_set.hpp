#pragma once

#include "apply/model/cycle_result.hpp"
#include "apply/set/endpoints.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {

// When one of the user's statements, from ibmsnap_subs_stmts, runs around a set's cycle.
enum class Moment : char {
  SourceBefore = 'S',
  TargetBefore = 'B',  // these two within the cycle's transaction
  TargetAfter = 'A',
  SourceAfter = 'F',
};

// A set as its target has it. The caller holds the set's lock, and has read the rows under that.
struct LockedSet {
  Target& target;
  SubscriptionSet row;
  std::vector<Member> members;
  TrailEntry trail;  // of the work under way

  const std::string& name() const { return row.name; }
  Reader reader() const { return target.reader(row); }
  Mapping mapping_of(const Member& member) const {
    return target.control.mapping(name(), member.id());
  }
  void save(Member& member) const { target.control.save_member(name(), member); }
  // Tells the user, in the log and in the trail.
  void report(const Member& member, const std::string& message) const;

  // The first and the last step of a SetTransaction that moves the set on to `next`. If it does
  // work, they also run the user's statements, and the second adds the trail's row.
  void begin_writing(bool does_work = true) const;
  void record(SubscriptionSet next, bool did_work);

  // Throws if one fails with a SQLSTATE that it does not accept. Those at the source commit one by
  // one, so no transaction may be open there.
  void run_statements(Moment moment, Connection& database) const;
};

// A transaction at the target that holds the set's row. Throws TryLater unless that is still as it
// was read, since a lock that went with a lost connection may be another Apply's by now.
class SetTransaction : public Transaction {
 public:
  SetTransaction(const Target& target, const SubscriptionSet& row) : Transaction(target.store()) {
    target.control.fence(row);
  }
  explicit SetTransaction(const LockedSet& set) : SetTransaction(set.target, set.row) {}
};

// Whether a target whose control tables are elsewhere is behind what those say.
bool has_lost_rows(const Target& target, const SubscriptionSet& set);

// The set's row as it is once it has reached `position`, which Capture has committed.
SubscriptionSet moved_to(const Source& source, SubscriptionSet row, Position position);

// Lets the source prune what the set has applied. Call it only once the target has committed that.
void publish_prune_point(const Source& source, const LockedSet& set);

}  // namespace synchpoint::apply
