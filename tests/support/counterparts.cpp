#include "tests/support/counterparts.hpp"

#include <cstdlib>

namespace harness {

std::string float_text(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0') return text;
  return shortest_text(number == 0 ? 0.0 : number);
}

std::string without_zero_fraction(std::string text) {
  if (text.find('.') == std::string::npos) return text;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

std::string without_full_zone(const std::string& text) {
  return text.ends_with("+00:00") ? text.substr(0, text.size() - 6) : text;
}

std::string unquoted(const std::string& name) {
  if (!name.starts_with('"')) return name;
  std::string bare;
  for (size_t i = 1; i + 1 < name.size(); i += name[i] == '"' ? 2 : 1) bare += name[i];
  return bare;
}

}  // namespace harness
