#pragma once

#include "apply/ports/schema.hpp"

namespace synchpoint::apply {

// One thing that a target table lacks, under the target's names.
struct Addition {
  // In the order in which they can be taken away.
  enum class Kind { Reference, Check, Index, UpdateStamp, Numbering, Default, NotNull };

  Kind kind;
  ColumnSchema column;  // as the source has it; the kind says which part is meant
  Index index;
  Check check;
  Reference reference;
  std::vector<ColumnType> parent_types;       // of the columns that `reference` refers to
  bool is_referred_to = false;                // `index`, by a foreign key
  std::map<std::string, ColumnType> retyped;  // the columns that need another type for it

  std::optional<std::string> old_name;  // `index` is there, and only gets its own name
  std::string origin;  // stands for the part of the source's schema that it is made of

  // Of its index, constraint or column.
  const std::string& name() const;
  bool alters_column() const {
    return kind != Kind::Index && kind != Kind::Check && kind != Kind::Reference;
  }
};

using Additions = std::vector<Addition>;

// For the report: "unique key by_mail (mail)".
std::string to_string(const Addition& addition);

// A copy's table, as it is after the steps so far.
struct TargetTable {
  TableShape shape;
  TableSchema schema;
  Strings key;           // by which Apply finds rows
  bool created = false;  // by Apply, which may therefore change its types
  Additions printed;     // are in `schema`, but not in the catalogue

  const Column& column(const std::string& name) const { return *shape.column(name); }
  const ColumnSchema& schema_of(const std::string& column_name) const;
  // Notes that it has the addition now.
  void take(const Addition& addition);
};

// In standard SQL: ("a", "b" DESC), and what follows ADD for the others.
std::string parts_clause(const Index& index);
std::string check_clause(const Check& check);
std::string reference_clause(const Reference& reference);

}  // namespace synchpoint::apply
