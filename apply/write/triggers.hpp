// What a target table's own triggers mean for Apply's writes.
#pragma once

#include "apply/mapping/bound_member.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// The changes hold what the source's triggers did, so a like one here would do it a second time.
// Throws MemberError, with the ways on, if one would fire although nobody has asked for that.
void require_no_unasked_triggers(Target& target, const BoundMember& member);

// What a replica's trigger writes is uploaded, and the master's fires for the upload too. Throws
// MemberError if the master's may write anything, and the replica's to a table of these members
// or of another set.
void require_triggers_at_one_end(Target& replica, const TableShape& at_replica,
                                 const TargetSession& master, const TableShape& at_master,
                                 const std::vector<Member>& members);

// Whether a trigger that is marked to fire for replicated rows may skip some.
bool has_veto(const TargetSession& session, const TableShape& table);

}  // namespace synchpoint::apply
