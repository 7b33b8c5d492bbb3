#pragma once

#include "capture/source_engine.hpp"

namespace synchpoint::capture {

std::unique_ptr<SourceEngine> postgresql_engine(Connection& source);

}  // namespace synchpoint::capture
