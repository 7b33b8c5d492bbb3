#pragma once

#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

std::unique_ptr<SourceEngine> sqlite_engine(Connection& source);

}  // namespace synchpoint::capture
