#pragma once

#include "apply/model/member.hpp"

namespace synchpoint::apply {

// A row of ibmsnap_history_notes: what befell a table that keeps changes, besides those.
struct HistoryNote {
  enum class Type : char { Refresh = 'R', SchemaChange = 'S', Gap = 'G', Pruning = 'P' };

  Type type;
  std::string description;
  std::optional<Position> after;
  std::optional<Position> through;
};

void add_note(Connection& target, const std::string& set_name, const MemberId& member,
              const HistoryNote& note);
// Under any set, since the notes outlast a subscription as its rows do.
int64_t count_refreshes(Connection& target, const MemberId& member);

}  // namespace synchpoint::apply
