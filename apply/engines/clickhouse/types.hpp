#pragma once

#include <memory>

#include "apply/model/mapped_column.hpp"
#include "apply/model/spelling.hpp"

namespace synchpoint::apply::clickhouse {

// One of ClickHouse's types, as far as writing and reading its values goes.
struct Type {
  enum class Kind { Unknown, Bool, Integer, Float, Decimal, String, Uuid, Date, Moment, Array };

  // `declaration` is spelt as the server spells it.
  explicit Type(std::string_view declaration);

  Kind kind = Kind::Unknown;
  std::string bare;  // its declaration without what allows NULL
  // An array can be NULL only as the one alternative of a Variant.
  bool is_nullable = false;
  bool is_unsigned = false;
  size_t bytes = 0;
  int64_t digits = 0;
  int64_t scale = 0;
  std::shared_ptr<const Type> element;
};

ColumnType column_type(const std::string& declaration);

// The type that holds the values of a source's column.
std::string declaration_for(const NewColumn& column);
// For an array that has been no NULL yet, with which more functions work. Empty for anything else.
std::optional<std::string> plain_array_for(const ColumnType& source);

std::optional<ValueRule> rule_between(const ColumnType& source, const Type& target);
Spelling spelling_between(const ColumnType& source, const Type& target, const ValueRule& rule);

// An expression that gives a column's values in the common text form, or near enough to compare.
std::string as_text(const std::string& value, const Type& type, bool is_binary);
// One that gives a converted value.
std::string constant(Field value, const Type& type);

}  // namespace synchpoint::apply::clickhouse
