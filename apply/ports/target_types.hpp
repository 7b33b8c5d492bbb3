#pragma once

#include "apply/model/mapped_column.hpp"
#include "apply/model/spelling.hpp"
#include "apply/model/value_rule.hpp"
#include "apply/ports/source_engine.hpp"

namespace synchpoint::apply {

// A target column that gets values.
struct WrittenColumn {
  Column column;
  ValueRule rule;
};

using WrittenColumns = std::span<const WrittenColumn>;

// Of a target's column, with its collation.
std::string full_declaration(const ColumnType& type);

// The declarations of the columns, with their chosen types in the place of the nearest.
Strings with_chosen_types(const std::vector<NewColumn>& columns, Strings nearest);

// What not every target can do. One that gets only standard SQL can do none of it.
enum class Ability {
  DefineTables,   // create and alter the user's
  CloneTables,    // CREATE TABLE ... AS SELECT, for stages, logs and temporary tables
  KeepEveryKind,  // more than copies that have a table to themselves
  UndoDdl,        // roll it back with its transaction
  TellEqualRows,  // delete one of several, as a table without a key needs
};

// What a target's engine can hold, and under which names: all that mapping and comparing ask of it.
class TargetTypes {
 public:
  virtual ~TargetTypes() = default;

  virtual bool can(Ability ability) const = 0;

  // Names. `schema_for` and `require_valid_name` throw UsageError.
  virtual std::string schema_for(const std::string& source_schema,
                                 const std::optional<std::string>& requested) = 0;
  virtual void require_valid_name(const std::string& name) const = 0;
  // The same for any two names of columns, or of tables, that the engine takes for one.
  virtual std::string fold_column(const std::string& name) const { return to_lower(name); }
  virtual std::string fold_table(const std::string& name) const { return name; }
  // Types. The nearest that lose nothing, for the columns of one table.
  virtual Strings declare(const std::vector<NewColumn>& columns) = 0;
  // Those that an application would expect for a column of another engine, the best first. They
  // hold fewer values. Makes what they need; `column.chosen_type` is the one that it has now.
  virtual Strings familiar_types(const TableName& /*table*/, const NewColumn& /*column*/,
                                 const Meaning& /*meaning*/) {
    return {};
  }
  // Whether `column` is just what an earlier release declared for `wanted`, where `declare` now
  // gives something better. False for a column that the user has altered.
  virtual bool is_outdated(const NewColumn& /*wanted*/, const Column& /*column*/) { return false; }
  // Whether a foreign key or an index needs it to keep the type that other columns have.
  virtual bool is_tied_to_others(const TableShape& /*table*/, const Column& /*column*/) {
    return false;
  }
  // Empty if the column is of another kind.
  virtual std::optional<ValueRule> rule_for(const ColumnType& source, const Column& target) = 0;
  // The name of a collation that calls no two different strings equal.
  virtual std::string_view exact_collation() const = 0;
  // Whether the column calls equal just the strings that the source's does. It can then be a key,
  // though it does not compare exactly.
  virtual bool compares_like(const ColumnType& /*source*/, const Column& /*column*/) {
    return false;
  }
  // The size of the largest row that can be sent, and what sets it.
  virtual std::pair<size_t, std::string_view> row_limit() {
    return {kMaxRowBytes, "Synchpoint's limit"};
  }
  // Whether two servers of this engine give a packed value of the type the same meaning.
  virtual bool packs_portably(const ColumnType& /*type*/) const { return false; }
  virtual Spelling spelling(const ColumnType& source, const WrittenColumn& written) const {
    return spelling_by_kind(source, written.column.type, written.rule);
  }
  // For a column that gets a wider type of text, and is to compare as it did.
  virtual std::string collated_like(const std::string& declaration,
                                    const Column& /*column*/) const {
    return declaration;
  }
  virtual bool has_user_types() const { return false; }
  // Whether a column may round or cut a value to fit its declaration.
  virtual bool has_typed_columns() const { return true; }
  // Tells it of a source of its own engine, whose tables are about to be declared.
  virtual void meet_source(SourceEngine& /*source*/) {}
};

}  // namespace synchpoint::apply
