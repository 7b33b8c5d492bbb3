#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace synchpoint::apply {

// `a + b - c`, exactly, with the most digits after the point that any has. Empty unless all are
// plain decimal numbers.
std::optional<std::string> add_difference(std::string_view a, std::string_view b,
                                          std::string_view c);

}  // namespace synchpoint::apply
