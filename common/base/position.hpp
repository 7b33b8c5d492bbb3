#pragma once

#include <compare>
#include <cstdint>

namespace synchpoint {

// A place in a source's stream of commits: a COMMITSEQ or a SYNCHPOINT. Capture counts them out,
// so they say nothing of the engine's own log and keep rising across cold starts.
struct Position {
  int64_t value = 0;

  Position next() const { return {value + 1}; }
  Position previous() const { return {value - 1}; }
  auto operator<=>(const Position&) const = default;
};

}  // namespace synchpoint
