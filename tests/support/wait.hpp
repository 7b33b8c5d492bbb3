// Waiting is polling with a deadline.
#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <functional>

namespace harness {

using namespace std::chrono_literals;
using Duration = std::chrono::milliseconds;
using Verdict = testing::AssertionResult;

// Long enough for a loaded machine with sanitizers; only a failing test waits it out.
constexpr Duration kPatience = 40s;

Verdict poll_until(const std::function<Verdict()>& condition, Duration limit);
Verdict poll_while(const std::function<Verdict()>& condition, Duration span);

// Succeeds once `condition` (a bool or a Verdict) holds. An SqlError counts as "not yet".
template <typename Condition>
[[nodiscard]] Verdict eventually(Condition condition, Duration limit = kPatience) {
  return poll_until([&] { return Verdict(condition()); }, limit);
}

// Succeeds if `condition` holds all through `span`: for what must not happen.
template <typename Condition>
[[nodiscard]] Verdict throughout(Duration span, Condition condition) {
  return poll_while([&] { return Verdict(condition()); }, span);
}

// Ends the test unless `verdict` is a success. Unlike ASSERT_TRUE it works in any function.
void require(const Verdict& verdict);

}  // namespace harness
