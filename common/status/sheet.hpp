#pragma once

#include "common/base/text.hpp"

namespace synchpoint {

// A table of text for people to read.
struct Sheet {
  Strings headings;
  std::vector<Strings> rows;

  // In aligned columns, and followed by an empty line. Nothing at all if it has no rows.
  std::string to_text() const;
};

// Without the control characters by which a name could break a line or steer a terminal.
std::string on_one_line(std::string_view text);

}  // namespace synchpoint
