#pragma once

#include <functional>
#include <string>

#include "common/db/address.hpp"
#include "common/db/row_batch.hpp"

namespace synchpoint::postgresql {

using Query = std::function<RowBatch(const std::string& sql)>;

// Sets all that the spelling of values and our transactions depend on, and reads it back. Throws
// UsageError if the session has not kept a setting.
void fix_settings(const Address& address, const Query& query);

}  // namespace synchpoint::postgresql
