#pragma once

#include "common/base/text.hpp"
#include "common/db/row_batch.hpp"

namespace synchpoint::apply {

// As control tables keep a row: an object of strings, with a field for each of `names`.
std::string row_to_json(const Strings& names, Row row);

}  // namespace synchpoint::apply
