// The flags that several commands have, and what they stand for.
#pragma once

#include "apply/commands/run/run.hpp"
#include "apply/subscribe/request.hpp"
#include "common/cli/program.hpp"

namespace synchpoint::apply {

// By its name, which may be that of an option of subscriptions.
Flag shared_flag(std::string_view name);

void refuse_together(const Arguments& arguments, const std::string& one, const std::string& other);

Duration wait_of(const Arguments& arguments);
// From --format, which is text or json.
bool wants_json(const Arguments& arguments);
RunRequest run_request(const Arguments& arguments);
SetChoice set_choice(const Arguments& arguments);
TableRequest table_request(const Arguments& arguments);

}  // namespace synchpoint::apply
