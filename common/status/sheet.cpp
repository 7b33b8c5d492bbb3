#include "common/status/sheet.hpp"

#include <algorithm>

#include "common/base/ranges.hpp"

namespace synchpoint {

std::string on_one_line(std::string_view text) {
  std::string line(text);
  for (char& c : line) {
    if ((c >= 0 && c < ' ') || c == '\x7F') c = ' ';
  }
  return line;
}

std::string Sheet::to_text() const {
  if (rows.empty()) return "";
  std::vector<Strings> lines{map_to(headings, to_upper)};
  for (const Strings& row : rows) lines.push_back(map_to(row, on_one_line));
  std::vector<size_t> widths(headings.size());
  for (const Strings& cells : lines) {
    for (size_t column = 0; column < cells.size(); ++column)
      widths[column] = std::max(widths[column], character_count(cells[column]));
  }
  std::string text;
  for (const Strings& cells : lines) {
    for (size_t column = 0; column + 1 < cells.size(); ++column)
      text.append(cells[column]).append(widths[column] - character_count(cells[column]) + 2, ' ');
    text.append(cells.back()).append("\n");
  }
  return text + "\n";
}

}  // namespace synchpoint
