// What a table has beside its columns' types and its rows, in terms that all engines share.
#pragma once

#include <cstdint>

#include "apply/ports/default_value.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {

struct Numbering {
  uint64_t next = 1;
  int64_t step = 1;
  bool remembers = true;  // it does not give the number of a deleted row again
  std::string loss;       // what no target will have of it
};

struct ColumnSchema {
  std::string name;
  bool not_null = false;
  bool generated = false;
  std::optional<DefaultValue> default_value;
  std::optional<Numbering> numbering;
  bool stamps_updates = false;    // ON UPDATE CURRENT_TIMESTAMP
  std::string collation;          // if it matters to which strings are equal, or was asked for
  std::string restriction;        // the enum, set or domain that limits its values
  std::optional<Strings> labels;  // an enum's
  bool is_unsigned = false;
  std::optional<int64_t> max_characters;
  bool is_json = false;
  std::string attributes;  // the rest of its definition, where altering it must repeat that
};

struct IndexPart {
  std::string column;
  bool descending = false;
  std::optional<int64_t> prefix;  // only so many characters or bytes
  // As ColumnSchema would name it; without a value it is the column's own.
  std::optional<std::string> collation;
};

struct Index {
  std::string name;  // empty if it has none worth keeping
  bool unique = false;
  std::vector<IndexPart> parts;
  std::string method;    // FULLTEXT or SPATIAL
  std::string deferral;  // DEFERRABLE and what follows
  bool is_primary = false;
  bool is_constraint = false;  // and not only an index
  // If its parts do not tell all: what follows the table's name in its own engine's SQL, and what
  // goes missing without that. An obstacle is so much that an index on the parts is of no use.
  std::string definition;
  std::string loss;
  std::string obstacle;

  Strings columns() const;
};

struct Check {
  std::string name;
  std::string expression;
  std::string obstacle;  // to carrying it over, even to its own engine
};

// A foreign key.
struct Reference {
  std::string name;
  Strings columns;
  TableName parent;
  Strings parent_columns;
  std::string on_delete;  // as SQL spells the action
  std::string on_update;
  std::string deferral;
  bool match_full = false;
  std::string obstacle;
};

struct TableSchema {
  std::vector<ColumnSchema> columns;
  std::vector<Index> indexes;  // the primary key too
  std::vector<Check> checks;
  std::vector<Reference> references;
  Strings unlike_clauses;  // that no other table gets, as SQLite's ON CONFLICT

  // Whether the index has all rows, and compares them as its columns do.
  bool is_ordinary(const Index& index) const;
  // Whether a foreign key can refer to these columns, in any order.
  bool has_key_on(const Strings& names) const;
};

// Whether the name is one of those that Synchpoint keeps for itself.
bool is_our_own(std::string_view name);
bool same_letters(std::string_view one, std::string_view other);

// The number after the one that the text begins with; 1 if that is none, or negative.
uint64_t number_after(std::string_view highest);

}  // namespace synchpoint::apply
