#include "tests/support/dice.hpp"

#include <cstdlib>
#include <iostream>
#include <string>

namespace harness {
namespace {

uint32_t choose_seed() {
  const char* given = std::getenv("SYNCHPOINT_TEST_SEED");
  if (given == nullptr) return 1;
  return std::string(given) == "random" ? std::random_device()()
                                        : static_cast<uint32_t>(std::stoul(given));
}

}  // namespace

Dice::Dice() : seed_(choose_seed()), engine_(seed_) {
  std::cout << "SYNCHPOINT_TEST_SEED=" << seed_ << '\n' << std::flush;
}

}  // namespace harness
