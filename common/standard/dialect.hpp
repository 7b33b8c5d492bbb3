#pragma once

#include "common/db/dialect.hpp"

namespace synchpoint::standard {

[[noreturn]] inline void refuse_as_source(const Connection& connection) {
  throw UsageError("{} can only be a target", connection.address().label());
}

}  // namespace synchpoint::standard
