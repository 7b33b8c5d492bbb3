#pragma once

#include <map>
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

struct RefreshReason {
  std::string text;
  bool is_gap = false;  // changes were missed, so most rows may be right
  // Nothing is amiss but changes that the log does not show, and that may have come after its copy.
  bool is_after_copy = false;
};

constexpr const char* kUnfitChange =
    "the log did not carry all of a changed row, for lack of REPLICA IDENTITY FULL";

// What one snapshot of the source's control tables says to a set.
struct SourceState {
  SourceProgress progress;
  Registrations registrations;         // without their columns, until someone needs them
  std::vector<CaptureCommit> commits;  // from the set's synchpoint on
  TracerState tracer;                  // the set's load tracer
  Source* source = nullptr;
  std::map<TableName, Registration> views;  // as far as they were asked for
  std::optional<std::string> snapshot;      // if a member reads live tables in it

  // Null if the member's table is not registered. Throws MemberError for a view that cannot serve.
  Registration* registration_of(const Member& member);
  // The newest change that the member has yet to take, and whose CD row lacks what it needs.
  std::optional<Position> unfit_change(const Member& member, const Registration& registration,
                                       Position after) const;
  // Why a member that is loaded, or staged, cannot go on from where it is.
  std::optional<RefreshReason> reason_to_refresh(const SubscriptionSet& set, const Member& member,
                                                 const Registration& registration) const;
};

// Call within a snapshot.
SourceState read_source_state(Source& source, const SubscriptionSet& set);

// Why this source is not the one whose changes the set has applied, if it is not: it is another,
// or it has lost some of them.
std::optional<std::string> lineage_break(Source& source, const Reader& reader,
                                         const SubscriptionSet& set, const SourceState& state);

// Throws Failure, with that reason and the remedy.
void require_lineage(Source& source, const Reader& reader, const SubscriptionSet& set,
                     const SourceState& state);

// The position after which the member needs CD rows.
Position resume_point(const SubscriptionSet& set, const Member& member);

}  // namespace synchpoint::apply
