// A block's rows of ibmsnap_cascades, and the members that they may reach.
#pragma once

#include "apply/mapping/bound_member.hpp"
#include "apply/read/spool.hpp"
#include "apply/set/endpoints.hpp"
#include "common/control/cascade.hpp"

namespace synchpoint::apply {

// A change to a parent's row that foreign keys may have passed on.
struct Cascade {
  explicit Cascade(Row row);

  Position position;
  int64_t intent = 0;
  int64_t spare_intents = 0;  // after its own, for the rows of a history
  TableName parent;
  NamedValues before;
  std::optional<NamedValues> after;  // empty for a delete
  NamedValues facts;                 // those of its unit of work

  std::pair<int64_t, int64_t> order() const { return {position.value, intent}; }
};

// A member that has yet to take the cascades of a range.
struct CascadeTaker {
  std::shared_ptr<const BoundMember> member;
  Position after;
  Position through;
  bool precedes_copy = false;  // as in MemberChanges
  std::vector<CascadingKey> keys;
  std::vector<TextEquality> equalities;  // at the source, for each of its columns
  Position newest;                       // of the cascades that may have reached its table

  const TableName& source() const { return member->definition.source; }
  bool takes(const Cascade& cascade) const {
    return cascade.position > after && cascade.position <= through;
  }
};

class BlockCascades {
 public:
  // Within the snapshot in which the block is read.
  BlockCascades(Source& source, std::vector<CascadeTaker> takers);

  const std::vector<CascadeTaker>& takers() const { return takers_; }
  const Spool& rows() const { return rows_; }

 private:
  std::vector<CascadeTaker> takers_;
  SpoolSpace space_;
  Spool rows_;
};

CascadeTaker cascade_taker(Source& source, const Registration& registration,
                           std::shared_ptr<const BoundMember> member, Position after,
                           Position through);

}  // namespace synchpoint::apply
