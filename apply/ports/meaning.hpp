#pragma once

#include "common/base/text.hpp"

namespace synchpoint::apply {

// What an application takes a source's column for, where that is more than its type in the common
// terms says. Its values need not all bear that out.
struct Meaning {
  enum class Kind {
    None,
    Truth,
    Labels,
    Json,
    Date,
    DateTime,
    Uuid,
    CaselessText,
    Array,
  };

  Kind kind = Kind::None;
  Strings labels;  // in their order
};

}  // namespace synchpoint::apply
