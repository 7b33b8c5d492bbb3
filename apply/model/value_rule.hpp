#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "apply/model/syntax.hpp"
#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::apply {

struct ValueRule;
// Both in foreign_values.cpp.
Field settle_foreign(const ValueRule& rule, std::string_view text, std::string& buffer);
std::optional<std::string> foreign_objection(const ValueRule& rule, std::string_view text);

// How the values of one source column get into one target column, and which cannot. Servers round
// and cut values without a word, so we judge them ourselves. A limit is set only where the source's
// type can exceed it.
struct ValueRule {
  enum class Form {
    AsIs,
    Digit,        // a boolean as 1 or 0
    Bytes,        // a binary string decoded
    Bits,         // a string of ones and zeros as bytes
    TaggedBytes,  // a binary string with its tag
    WithoutZone,  // an instant in UTC, without its "+00"
    FullZone,     // an instant with "+00:00"
    BareUuid,     // without its hyphens
    UuidBytes,    // as its sixteen bytes
    HexDigits,    // a binary string as the text of its digits
  };
  struct Range {
    int64_t least;
    int64_t most;
  };

  struct Days {
    std::string_view first;
    std::string_view last;
  };

  Form form = Form::AsIs;
  Binding binding = Binding::Text;
  std::string comparand = "?";  // how to write a parameter that is compared with the column

  // For sources that are not PostgreSQL, whose values may be none of its types'.
  struct Foreign {
    TypeKind source;
    TypeKind target;
    bool keeps_tags = false;  // the column holds values of any storage class
    bool no_zero_byte = false;
    bool real_dates = false;   // no month 0, and no 30 February
    bool coerces = false;      // those two, instead of refusing them
    bool has_infinity = true;  // for which such a date can be coerced
  };
  std::optional<Foreign> foreign;

  Syntax syntax;
  bool expands_exponent = false;  // a float goes where its digits are counted
  // The server may round it, and we cannot tell. That will do only for a value that came from
  // there.
  bool is_unjudged = false;
  bool not_null = false;
  bool finite = false;        // no NaN and no infinity
  bool common_years = false;  // 1 to 9999
  bool no_trailing_blank = false;
  bool no_number = false;  // text that reads as a number would be stored as one
  bool single_precision = false;
  bool empty_needs_laxity =
      false;  // it is no label of an ENUM, and only a lax session can store it
  std::optional<int64_t> max_characters;
  std::optional<int64_t> max_bytes;
  std::optional<Range> range;
  std::optional<Days> days;  // with common_years
  std::optional<int64_t> max_whole_digits;
  std::optional<int64_t> max_fraction_digits;
  std::optional<int64_t> max_significant_digits;  // a number that is stored as a float

  // For an array that the column takes apart: the rule for each element.
  std::shared_ptr<const ValueRule> element;

  // How the values are held, if queries then answer otherwise than at the source; with the remedy.
  std::string_view caveat;

  // Whether the target's column is declared smaller than the source's.
  bool narrows() const;
  bool takes_all_as_is() const;
  bool stores_text_as_bytes() const {
    return foreign && !foreign->keeps_tags && foreign->source == TypeKind::Text &&
           foreign->target == TypeKind::Binary;
  }
  // The value that stands for a source's: without its tag, and coerced. It may be kept in `buffer`.
  // The next two take such a one.
  Field settled(Field value, std::string& buffer) const;
  // Why the column cannot hold the value, if it cannot.
  std::optional<std::string> objection(Field value) const;
  void convert(Field value, RowBatch& batch) const;
};

// The rule for engines that enforce their types. Empty if the target is of another kind.
std::optional<ValueRule> rule_by_kind(const ColumnType& source, const ColumnType& target);

// For the other kinds that a value can be read as, if it has their syntax. Empty if there is none.
std::optional<ValueRule> rule_by_syntax(const ColumnType& source, const ColumnType& target);

// The values of a signed or unsigned integer type, as far as 64 signed bits reach.
ValueRule::Range integer_range(int64_t bytes, bool is_unsigned = false);

}  // namespace synchpoint::apply
