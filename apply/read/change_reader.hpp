#pragma once

#include <future>
#include <set>
#include <stop_token>
#include <vector>

#include "apply/mapping/bound_member.hpp"
#include "apply/model/subscription.hpp"
#include "apply/read/change_queries.hpp"
#include "apply/read/spool.hpp"
#include "apply/read/unchanged_values.hpp"
#include "apply/read/unpacker.hpp"
#include "apply/set/endpoints.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {

// One member's changes of a block, in source order.
struct MemberChanges {
  std::shared_ptr<const BoundMember> member;
  Spool changes;
  bool precedes_copy = false;          // the member's staged copy has seen them
  std::shared_ptr<Rereader> rereader;  // if the member may_lack_values
};

// Fills a spool with each member's CD rows, and then ends the source's snapshot. The source's
// connection is its alone until then.
class ChangeReader {
 public:
  struct Order {
    std::shared_ptr<const BoundMember> member;
    const Registration* registration;
    std::vector<Select> selects;
    bool precedes_copy = false;
    std::optional<Unpacking> unpacking;  // in the place of the selects
  };

  // With `ahead`, a thread reads while the caller writes what has come so far.
  ChangeReader(Source& source, std::unique_ptr<Transaction> snapshot, std::vector<Order> orders,
               bool ahead);
  // Abandoning the reading may close the connection.
  ~ChangeReader() { stop_.request_stop(); }
  ChangeReader(const ChangeReader&) = delete;
  ChangeReader& operator=(const ChangeReader&) = delete;

  const std::vector<MemberChanges>& changes() const { return changes_; }
  // Both wait for the end. finish() throws whatever the reading threw.
  void wait() const;
  RowCounts finish() const;
  // After that: the members whose changes include a truncation.
  const std::set<MemberId>& truncated() const { return truncated_; }

 private:
  void read_all();
  void read_packs();
  void read(size_t index);
  void take(size_t index, RowBatch batch);

  Source& source_;
  std::unique_ptr<Transaction> snapshot_;
  std::vector<Order> orders_;
  SpoolSpace space_;
  std::vector<MemberChanges> changes_;
  RowCounts rows_;
  std::set<MemberId> truncated_;
  std::stop_source stop_;
  std::shared_future<void> reading_;  // last, since destroying it waits for the thread
};

// The changes that a member has yet to take, up to a position; or only those that a snapshot saw.
ChangeRange pending_range(const Source& source, const SubscriptionSet& set, const Member& member,
                          Position through, const std::optional<std::string>& seen_by = {});

// One member's changes of a range, read within the caller's snapshot of the source.
class PendingChanges {
 public:
  PendingChanges(Source& source, const Registration& registration, const BoundMember& member,
                 const ChangeRange& range);

  // Null if there are none.
  const MemberChanges* changes() const {
    return reader_.changes().empty() ? nullptr : &reader_.changes().front();
  }
  const Spool* spool() const { return changes() == nullptr ? nullptr : &changes()->changes; }

 private:
  ChangeReader reader_;
};

}  // namespace synchpoint::apply
