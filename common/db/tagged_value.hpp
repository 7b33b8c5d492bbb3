// A SQLite column holds values of any storage class. One that the text form of its column's type
// cannot spell, or that the driver would alter, travels with a tag: a byte that UTF-8 never has, a
// letter for its class, and then its digits, or its bytes in hex.
#pragma once

#include <optional>
#include <string>
#include "common/db/table_shape.hpp"

namespace synchpoint {

struct TaggedValue {
  enum class Class : char { Integer = 'i', Real = 'r', Text = 't', Blob = 'b' };

  // Empty for a value without a tag.
  static std::optional<TaggedValue> of(std::string_view text) {
    if (text.size() < 2 || text[0] != '\xFF') return std::nullopt;
    return TaggedValue{static_cast<Class>(text[1]), text.substr(2)};
  }

  std::string text() const {
    return std::string{'\xFF', static_cast<char>(storage)}.append(payload);
  }
  bool is_number() const { return storage == Class::Integer || storage == Class::Real; }
  std::string bytes() const;
  double real() const;
  // "the text 'abc'", for a message.
  std::string describe() const;

  Class storage;
  std::string_view payload;
};

// SQLite's SQL for a value, tagged unless it is of the class that its kind of column expects.
std::string tagging_sql(const std::string& expression, TypeKind kind);
// The same for one that is known to be text.
std::string text_tagging_sql(const std::string& expression);

}  // namespace synchpoint
