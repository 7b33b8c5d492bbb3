#pragma once

#include "common/db/dialect.hpp"

namespace synchpoint::sqlite {

const Dialect& dialect();

}  // namespace synchpoint::sqlite
