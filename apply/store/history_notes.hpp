#pragma once

#include "apply/model/subscription.hpp"

namespace synchpoint::apply {

// One of a history's columns that had the source's values at some time.
struct FedColumn {
  std::string column;
  std::string name;  // that the source had for it then
  bool is_key = false;
  std::optional<Position> last_fed;  // if the source has dropped it
};

// Those of today.
std::vector<FedColumn> fed_columns(const Member& member, const Mapping& mapping);
FedColumn as_fed(const Member& member, const MappedColumn& mapped);

// A row of ibmsnap_history_notes: what befell a table that keeps changes, besides those. It
// happened after one position and no later than another, as far as those are known.
struct HistoryNote {
  enum class Type : char { Refresh = 'R', SchemaChange = 'S', Gap = 'G', Pruning = 'P' };

  // How the descriptions of three sorts of note begin.
  static constexpr std::string_view kCopy = "it got a copy of ";
  static constexpr std::string_view kNewLineage = "its source was replaced";
  static constexpr std::string_view kBareDeletes = "some deletes up to here have only their key";

  Type type;
  std::string description;
  std::optional<Position> after;
  std::optional<Position> through;
  std::optional<Timestamp> after_time;  // at the source
  std::optional<Timestamp> through_time;
  // For a change of schema: the columns before it; and those that the earlier rows lack the right
  // values of, until the next copy.
  std::vector<FedColumn> columns;
  Strings lacking;
  // For a copy: the later transactions that it shows already.
  std::vector<Position> repeated;
  Timestamp noted = current_time();

  bool is_copy() const { return description.starts_with(kCopy); }
};

// The latest time at which the source is known to have been there, if the set is just there.
inline std::optional<Timestamp> time_at(const SubscriptionSet& set,
                                        std::optional<Position> position) {
  return position && set.synchpoint == position ? std::max(set.synchtime, set.complete_time)
                                                : std::nullopt;
}

void add_note(Connection& target, const std::string& set_name, const MemberId& member,
              const HistoryNote& note);
// Both under any set, since the notes outlast a subscription as its rows do.
std::vector<HistoryNote> read_notes(Connection& target, const MemberId& member);
int64_t count_refreshes(Connection& target, const MemberId& member);

}  // namespace synchpoint::apply
