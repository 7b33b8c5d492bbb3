#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace synchpoint::apply {

using ArrayElements = std::vector<std::optional<std::string>>;

// Of an array in the common text form, such as {1,NULL,"a b"}. Empty if it has several dimensions,
// or does not begin at 1.
std::optional<ArrayElements> array_elements(std::string_view text);

}  // namespace synchpoint::apply
