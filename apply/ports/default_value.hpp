#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/db/table_shape.hpp"

namespace synchpoint::apply {

// A column's default, in terms that every engine can spell.
struct DefaultValue {
  enum class Kind {
    Number,   // a boolean too, as 1 or 0
    Text,     // in the common text form
    Bytes,    // in hex
    Instant,  // in UTC, without its zone
    Now,
    Today,
    TimeOfDay,
    EpochSeconds,
    Uuid,
    Expression,  // only its own engine knows what it means
  };
  // How the clock is read. A stated zone goes with the value.
  enum class Zone { Local, Utc, Stated };

  Kind kind = Kind::Expression;
  Zone zone = Zone::Local;
  std::string value;
  std::string sql;     // as its engine spells it
  bool native = true;  // `sql` is exact, and the engine at hand is that one

  bool reads_clock() const {
    return kind == Kind::Now || kind == Kind::Today || kind == Kind::TimeOfDay;
  }
};

// An engine's expressions that others have too: in lower case, without blanks, and without a
// precision or empty parentheses at the end.
using KnownDefaults = std::map<std::string, DefaultValue, std::less<>>;

// `sql` has standard literals, in which a backslash means nothing. Empty if it is NULL.
std::optional<DefaultValue> read_default(std::string_view sql, const ColumnType& type,
                                         const KnownDefaults& known);

// The default that a column of that type has if its engine shows this value.
DefaultValue literal_default(const std::string& value, const ColumnType& type);

bool is_zero_date(const DefaultValue& value, const ColumnType& type);
std::string to_hex(std::string_view bytes);

}  // namespace synchpoint::apply
