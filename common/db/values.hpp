#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/position.hpp"
#include "common/base/table_name.hpp"
#include "common/base/timestamp.hpp"
#include "common/db/row_batch.hpp"

// Typed values on their way into and out of control tables and catalogues.
namespace synchpoint {

// The value of one `?` in a statement. It converts implicitly, so that lists read plainly.
struct Param {
  // NOLINTBEGIN(google-explicit-constructor)
  Param(std::nullopt_t /*null*/) {}
  Param(std::string value) : text(std::move(value)) {}
  Param(std::string_view value) : text(value) {}
  Param(const char* value) : text(value) {}
  Param(char code) : text(std::string(1, code)) {}
  Param(bool flag) : text(flag ? "Y" : "N") {}
  Param(std::integral auto number) : text(std::to_string(number)) {}
  template <typename Code>
  requires std::is_enum_v<Code> Param(Code code)
      : Param(static_cast<std::underlying_type_t<Code>>(code)) {}
  Param(Position position) : text(std::to_string(position.value)) {}
  Param(Timestamp time) : text(to_string(time)) {}
  template <typename T>
  Param(const std::optional<T>& value) : text(value ? Param(*value).text : std::nullopt) {}
  // NOLINTEND(google-explicit-constructor)

  std::optional<std::string> text;
};

using Params = std::vector<Param>;

inline void add_row(RowBatch& rows, const Params& values) {
  for (const Param& value : values) rows.add(value.text);
}

// Reads a row's fields from left to right. NULL gives a zero or empty value, unless asked for
// with optional().
class Fields {
 public:
  explicit Fields(Row row) : row_(row) {}

  std::string text() { return std::string(next().value_or("")); }
  int64_t integer();
  int small_integer() { return static_cast<int>(integer()); }
  // 'Y', or an engine's true.
  bool flag();
  // A one-letter code, as an enumeration of such letters.
  template <typename Code>
  Code code() {
    return static_cast<Code>(text().c_str()[0]);
  }
  Position position() { return {integer()}; }
  Timestamp time() { return parse_timestamp(text()); }
  TableName table_name() { return {text(), text()}; }

  template <typename T>
  std::optional<T> optional(T (Fields::*read)()) {
    return skip_null() ? std::nullopt : std::optional((this->*read)());
  }

  // Passes over the next field if it is NULL, and returns whether it was.
  bool skip_null() {
    if (row_[column_]) return false;
    ++column_;
    return true;
  }

 private:
  Field next() { return row_[column_++]; }

  Row row_;
  size_t column_ = 0;
};

}  // namespace synchpoint
