// What a value must look like to go into a column of another kind than its source's, as a number
// into a boolean or text into a uuid. A server would make something of many others.
#pragma once

#include <optional>

#include "common/base/text.hpp"

namespace synchpoint::apply {

struct Syntax {
  enum class Kind {
    Any,
    Truth,  // 0 or 1
    Number,
    Whole,     // from 0 to the largest of 64 bits
    Year,      // as MariaDB has it
    Clock,     // hours, minutes and seconds
    Uuid,      // in lower case, with its hyphens or without; of `length`, if there is one
    AnyUuid,   // in either case
    Bits,      // at most `length`
    Bytes,     // just `length`
    Label,     // one of `labels`
    LabelSet,  // some of them, between commas
    Json,
    Jsonb,         // of which that type loses no value
    PrintedJsonb,  // just as that type prints it
    MysqlJson,
    // For a key that ignores letter case: text with no capitals but those that its source is sure
    // to ignore too.
    AsciiCapitals,
    CommonCapitals,
  };

  Kind kind = Kind::Any;
  size_t length = 0;
  Strings labels;

  // Whether two different texts of it may be one value at the target.
  bool has_synonyms() const;
  std::optional<std::string> objection(std::string_view text) const;
};

}  // namespace synchpoint::apply
