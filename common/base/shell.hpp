#pragma once

#include <string>
#include <string_view>

namespace synchpoint {

// The text as one word of a shell command that a message names: in quotes only if it needs them.
std::string shell_word(std::string_view text);

}  // namespace synchpoint
