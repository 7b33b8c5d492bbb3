#pragma once

#include <cstdint>
#include <iterator>
#include <random>

namespace harness {

// Random choices that can be replayed. SYNCHPOINT_TEST_SEED is a number, or "random" for a new one;
// without it every run makes the same choices. Construction prints the seed.
class Dice {
 public:
  Dice();

  uint32_t seed() const { return seed_; }
  // Both ends included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }

  template <typename Range>
  auto& pick(Range& range) {
    return *std::next(std::begin(range), between(0, static_cast<int>(std::size(range)) - 1));
  }

 private:
  uint32_t seed_;
  std::mt19937 engine_;
};

}  // namespace harness
