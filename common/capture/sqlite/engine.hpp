#pragma once

#include "common/capture/source_engine.hpp"

namespace synchpoint::capture {

std::unique_ptr<SourceEngine> sqlite_engine(Connection& source);

}  // namespace synchpoint::capture
