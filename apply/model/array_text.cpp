#include "apply/model/array_text.hpp"

namespace synchpoint::apply {

std::optional<ArrayElements> array_elements(std::string_view text) {
  if (!text.starts_with('{') || text.starts_with("{{") || !text.ends_with('}')) return std::nullopt;
  ArrayElements elements;
  for (size_t at = 1; at + 1 < text.size(); ++at) {
    const bool is_quoted = text[at] == '"';
    std::string value;
    for (at += is_quoted ? 1 : 0; at + 1 < text.size() && text[at] != (is_quoted ? '"' : ','); ++at)
      value += text[text[at] == '\\' ? ++at : at];
    if (is_quoted) ++at;
    const bool is_null = !is_quoted && value == "NULL";
    elements.push_back(is_null ? std::nullopt : std::optional(std::move(value)));
  }
  return elements;
}

}  // namespace synchpoint::apply
