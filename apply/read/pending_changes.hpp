#pragma once

#include "apply/read/change_queries.hpp"
#include "apply/read/change_reader.hpp"

namespace synchpoint::apply {

// The changes that a member has yet to take, up to a position; or only those that a snapshot saw.
ChangeRange pending_range(const Source& source, const SubscriptionSet& set, const Member& member,
                          Position through, const std::optional<std::string>& seen_by = {});

// One member's changes of a range, read within the caller's snapshot of the source.
class PendingChanges {
 public:
  PendingChanges(Source& source, const Registration& registration, const BoundMember& member,
                 const ChangeRange& range);

  // Null if there are none.
  const Spool* spool() const {
    return reader_.changes().empty() ? nullptr : &reader_.changes().front().changes;
  }

 private:
  ChangeReader reader_;
};

}  // namespace synchpoint::apply
