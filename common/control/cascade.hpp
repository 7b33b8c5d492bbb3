// InnoDB changes a table's rows for its foreign keys without a word in the log. Capture therefore
// stores each change of a parent's row that may have cascaded, and Apply does at the target what
// the keys did at the source. apply/write/cascade_writer.hpp tells how.
#pragma once

#include <map>
#include <optional>
#include "common/base/table_name.hpp"
#include "common/base/text.hpp"

namespace synchpoint {

// A foreign key that changes its own table when a parent's row is deleted or updated.
struct CascadingKey {
  enum class Action : char {
    None = '-',
    Cascade = 'C',
    SetNull = 'N',
    Unknown = '?',  // it may change more than its own columns
  };

  TableName child;
  TableName parent;
  Strings columns;  // in lower case, as are the next
  Strings parent_columns;
  Action on_delete = Action::None;
  Action on_update = Action::None;

  bool operator==(const CascadingKey&) const = default;
};

// Some of a row's values in the common form, by their columns' names in lower case.
using NamedValues = std::map<std::string, std::optional<std::string>>;

std::string values_to_json(const NamedValues& values);
NamedValues values_from_json(std::string_view json);

}  // namespace synchpoint
