#pragma once

#include <gmock/gmock.h>

#include <string>

#include "common/base/error.hpp"

namespace synchpoint {

// The message of the `Thrown` that `work` throws. The test fails if it throws nothing.
template <typename Thrown = UsageError, typename Work>
std::string refusal(Work work) {
  try {
    work();
  } catch (const Thrown& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

}  // namespace synchpoint
