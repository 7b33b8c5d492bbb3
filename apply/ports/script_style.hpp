#pragma once

#include "common/db/table_shape.hpp"

namespace synchpoint::apply {

// How to write a script that a person runs with the engine's own client. It is one transaction of
// steps that must each change one row. If one does not, the script says so and changes nothing,
// even under a client that goes on after errors. Values are in the common form.
class ScriptStyle {
 public:
  virtual ~ScriptStyle() = default;

  virtual std::string beginning() const = 0;
  virtual std::string step(const std::string& statement, const std::string& complaint) const = 0;
  virtual std::string ending() const = 0;

  virtual std::string literal(const Column& column, std::string_view value) const = 0;
  // Whether the column can hold several things that another engine would store as this one value.
  virtual bool is_ambiguous(const Column& /*column*/, std::string_view /*value*/) const {
    return false;
  }
  // A condition that the column has just this value, whatever its collation calls equal.
  virtual std::string has_exactly(const Column& column, std::string_view value) const = 0;
  // What follows the values of an INSERT ... SELECT, for it to add a row if the condition holds.
  virtual std::string only_if(const std::string& condition) const = 0;
  // What ends an UPDATE or DELETE of one row. Unless `is_unique`, several may meet the condition.
  virtual std::string one_row(const std::string& table, const std::string& condition,
                              bool is_unique) const = 0;
};

// Whether text can stand between quotes as it is, for every client and on a terminal.
inline bool is_harmless(std::string_view text) {
  return is_utf8(text) && text.find('\xC2') == std::string_view::npos &&
         std::ranges::none_of(text,
                              [](unsigned char c) { return c < ' ' || c == '\\' || c == 0x7F; });
}

}  // namespace synchpoint::apply
