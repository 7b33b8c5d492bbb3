#include "common/base/shell.hpp"

#include "common/base/text.hpp"

namespace synchpoint {

std::string shell_word(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@,+";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos)
    return std::string(text);
  return "'" + replace_all(text, "'", R"('\'')") + "'";
}

}  // namespace synchpoint
