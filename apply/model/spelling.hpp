#pragma once

#include <string>
#include <string_view>
#include "apply/model/value_rule.hpp"

namespace synchpoint::apply {

// What may differ between the source's text of a value and the target's, while the value is the
// same.
enum class Spelling {
  Exact,
  Padded,  // trailing blanks
  Truth,   // t and f, or 1 and 0
  Number,  // zeros that mean nothing
  Single,  // any text for the same float
  Double,
  Rounded,   // any text for the same 15 digits
  Moment,    // UTC's offset, the zeros of a fraction, and midnight
  Uuid,      // hyphens and letter case; or its bytes
  Json,      // blanks, escapes and the order of keys
  LabelSet,  // their order
};

// For engines that enforce their types.
Spelling spelling_by_kind(const ColumnType& source, const ColumnType& target,
                          const ValueRule& rule);

// "1.5e-3" as "0.0015". Any other text stays as it is.
std::string without_exponent(std::string_view number);

// The source's text of a value that a target has spelt so.
std::string in_common_form(const ColumnType& source, Spelling spelling, std::string_view text);

// Appends the one form that all those texts have. Text of another kind stays as it is.
void append_respelt(Spelling spelling, std::string_view text, std::string& out);

}  // namespace synchpoint::apply
