// A member's life. Only the transitions below change its state; the caller then saves the member.
//
//   A new member NeedsRefresh, or:
//     await_load         -> AwaitsLoad        the user will load it
//     take_as_loaded     -> HandLoaded        the user has loaded it, or it begins empty
//     start              HandLoaded -> Loaded once Capture has answered its CAPSTART
//
//   A refresh, which apply/refresh/protocol.hpp carries out:
//     require_reload     any -> NeedsRefresh  and it loses its position
//     order_refresh      any -> NeedsRefresh  and it keeps its position, as with order_repair
//     stage              NeedsRefresh -> Staged, or from Loaded for some partitions
//     show               NeedsRefresh, Staged or AwaitsLoad -> Loaded
//     compare            NeedsRefresh -> Compared; compare_again goes back
//     end_repair         Compared -> Loaded, as with refuse_repair
//     pass_over_refresh  NeedsRefresh -> Loaded or HandLoaded, for one that gets no copy
//
//   Out of the cycles:
//     park               any -> Parked; resume leads to Loaded or NeedsRefresh
//     drop               any -> Dropped, until a table with its source's name brings a reload
//
// The user may also set member_state in SQL, so no transition counts on the state that it leaves.
#pragma once

#include <optional>
#include "common/base/position.hpp"

namespace synchpoint::apply {

struct Member;

enum class MemberState : char {
  NeedsRefresh = 'N',
  AwaitsLoad = 'W',  // the user is loading it, by hand or from files
  HandLoaded = 'H',  // waits for the answer to its CAPSTART
  Staged = 'S',      // copied into its stage table, and waits for its siblings to catch up
  Compared = 'C',    // its differences wait to be told from the changes that were in flight
  Loaded = 'L',
  Parked = 'P',   // left out of cycles, by the user's wish
  Dropped = 'D',  // its source table is gone
};

// What a staged member's stage table holds.
enum class StageKind : char {
  Rows = 'R',
  Parts = 'P',  // rows that were copied under several snapshots
  Differences = 'D',
};

enum class RefreshMode { Standard, Differential, DifferentialLog, LogOnly };

namespace life {

// A MemberState that only life.cpp can set.
class State {
 public:
  operator MemberState() const { return value_; }  // NOLINT(google-explicit-constructor)

 private:
  friend struct StateAccess;
  MemberState value_ = MemberState::NeedsRefresh;
};

// No transition: it is in this state, as its row or a snapshot's manifest says.
void restore(Member& member, MemberState state);

void await_load(Member& member);
void take_as_loaded(Member& member);
// It takes the changes after `position`, unless its load had a position of its own.
void start(Member& member, std::optional<Position> position);

// Gives up its position, and any refresh that was pending, for a refresh of all its rows.
void require_reload(Member& member, RefreshMode mode = RefreshMode::Standard);
// As require_reload, but keeps an order for a subset or a log, so that the reload can report on it.
void require_reload_over_order(Member& member, RefreshMode mode);
// As require_reload, but a parked member stays parked.
void require_reload_when_resumed(Member& member, RefreshMode mode = RefreshMode::Standard);
// Always clears its position, and requires a reload. A pending refresh keeps its mode.
void forfeit_position(Member& member);

// With its position it can be repaired in place, and the user can take the order back.
void order_refresh(Member& member, RefreshMode mode, bool use_subset);
// A differential refresh of a loaded member, or a reload if its rows cannot be matched by key.
void order_repair(Member& member, bool has_key);

void stage(Member& member, StageKind kind);
// Its table has the refreshed rows. Its load_synchpoint must be that of the copy.
void show(Member& member);

void compare(Member& member);
void compare_again(Member& member);
void end_repair(Member& member, bool wrote_rows);
void refuse_repair(Member& member);
void pass_over_refresh(Member& member);

// It forgets its position, unless it keeps changes and has no refresh pending.
void park(Member& member);
// Returns whether it goes on from where it was parked.
bool resume(Member& member);
// Its source table is gone. It still takes that table's last changes, unless it has missed some.
void drop(Member& member, bool has_missed_changes);

}  // namespace life

}  // namespace synchpoint::apply
