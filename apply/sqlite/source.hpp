#pragma once

#include <memory>
#include "apply/engine/source_engine.hpp"

namespace synchpoint::apply {

std::unique_ptr<SourceEngine> sqlite_source(Connection& source);

}  // namespace synchpoint::apply
