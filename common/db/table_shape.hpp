#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/base/table_name.hpp"
#include "common/db/engine.hpp"
#include "common/db/row_batch.hpp"

namespace synchpoint {

// What other engines need to know of a type. Whatever has no counterpart there is Other, and
// travels as text.
enum class TypeKind {
  Boolean,
  Integer,
  Decimal,
  Float,
  Text,
  Binary,
  Date,
  Time,
  DateTime,
  Instant,  // a date and time with a time zone
  Uuid,
  Other,
};

// What sets one engine's types apart, for code that meets them after they have left its source.
struct TypeSystem {
  bool is_common = false;  // its types and its text of values are those of the common form
  bool is_loose = false;   // a value may be of another storage class than its column, and has a tag
  bool lists_labels = false;     // a native declaration may be a list of the values that it allows
  bool allows_zero_byte = true;  // in text
};

struct ColumnType {
  TypeKind kind = TypeKind::Other;
  // Integer, Float: bytes. Decimal: digits. Text: characters. Binary: bytes. Empty if unlimited.
  std::optional<int64_t> size;
  // Digits after the point, for decimals and times. Empty if unlimited.
  std::optional<int64_t> scale;
  bool blank_padded = false;  // trailing blanks mean nothing
  bool built_in = true;       // `base` needs no definition by the user
  std::string declaration;    // in its own engine's SQL
  std::string base;           // the same without domain or limits
  std::string collation;      // as SQL names it; empty for the default
  int64_t log_id = 0;         // how the engine's log names it
  // A source's type has PostgreSQL's declaration and base, whichever engine it is from.
  Engine origin = Engine::Postgresql;
  std::string native;  // its declaration in that engine, if that is another

  const TypeSystem& system() const;  // of its origin
  bool operator==(const ColumnType&) const = default;
  bool is_declared_as(const ColumnType& other) const {
    // A domain may have been made anew, with other limits.
    return declaration == other.declaration && native == other.native && size == other.size &&
           scale == other.scale;
  }
  // As the source's user knows it.
  const std::string& shown() const { return native.empty() ? declaration : native; }
};

// As control tables store a type.
std::string to_json(const ColumnType& type);
ColumnType column_type_from_json(const std::string& json);

struct Column {
  int id = 0;  // survives a rename, and is never reused
  std::string name;
  ColumnType type;
  bool nullable = true;
  bool has_default = false;
  std::optional<std::string> generation;  // the expression that computes it
  std::optional<std::string> sequence;    // that numbers it
  // What the rows that were there show in it, if it has just been added with a constant default.
  std::optional<std::string> initial_value;
  bool compares_exactly = true;  // its collation calls no two strings equal
  std::string equality = "=";    // with its schema, for an extension's type off the search path
};

// A condition that a row's values of these columns are those of one of the query's rows.
std::string is_among(const std::vector<Column>& columns, const std::string& query);

struct UniqueKey {
  Strings columns;
  bool primary = false;
  bool deferrable = false;
  std::string index;  // its name
};

// From a row for each column of each key: the index, primary, deferrable and the column's name.
std::vector<UniqueKey> read_unique_keys(const RowBatch& rows);

struct ForeignKey {
  TableName child;
  TableName parent;
  bool acts_on_delete = false;  // CASCADE, SET NULL or SET DEFAULT
};

// One of the application's triggers, or on PostgreSQL a rule, that fires for writes of rows.
struct Trigger {
  enum class Firing : char {
    Ordinary = 'O',
    Replica = 'R',
    Always = 'A'
  };  // as PostgreSQL marks it

  std::string name;
  Firing firing = Firing::Ordinary;
  bool on_insert = false;
  std::optional<std::string>
      text;  // its condition and its code; empty if this user may not see them
};
// From a row for each, with those four.
std::vector<Trigger> read_triggers(const RowBatch& rows);

// Of a table that keeps versions of its rows, and has no unique key.
struct Versioning {
  Strings sorted_columns;     // the parts of its sorting key
  Strings placing_columns;    // those by whose values a row is sorted or partitioned
  bool numbers_rows = false;  // so that equal ones can be there together
};

// A table as its catalogue describes it.
struct TableShape {
  TableName name;
  std::vector<Column> columns;
  std::vector<UniqueKey> unique_keys;  // on plain columns and all rows; the primary key first
  std::optional<std::string> defect;   // why no member can have it, with the remedy
  bool partitioned = false;
  std::vector<Trigger> triggers;
  std::optional<Versioning> versioning;

  std::vector<Column> columns_named(const Strings& names) const;
  const Column* column(std::string_view column_name) const;
  // The primary key, or else a unique key that is never NULL. Null if rows have no identity.
  const UniqueKey* identifying_key() const;
};

}  // namespace synchpoint
