// What the keeping of schemas asks of an engine, on one connection that must outlive the answer.
#pragma once

#include <memory>

#include "apply/ports/addition.hpp"
#include "apply/ports/schema_object.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {

class SchemaReader {
 public:
  virtual ~SchemaReader() = default;

  // Empty unless there is such a table.
  virtual std::optional<TableSchema> read(const TableName& table) = 0;
  // All of the user's, in an order in which most can be made.
  virtual SchemaObjects objects() = 0;
  // Changes with most of those, and is far quicker to read. Empty if there is no such thing.
  virtual std::string version() { return ""; }
  // Two databases understand each other's objects if this is the same.
  virtual std::string product() = 0;
  // The kinds of objects that this user may not see, each with the right that it lacks.
  virtual Strings hidden_objects() { return {}; }
  // Those that only later versions of the engine have, and that it can do without.
  virtual Strings unknown_kinds() { return {}; }
  virtual std::vector<Sequence> sequences() { return {}; }
};

// The names among which a new one must be unique.
struct NameScope {
  std::string id;
  Strings taken;
  size_t max_bytes = 0;
};

// How well an engine can do what the source does.
struct Fit {
  std::string obstacle;  // why not at all
  std::string loss;      // or else what is different
};

class SchemaWriter {
 public:
  virtual ~SchemaWriter() = default;

  virtual NameScope names(const TableName& table, Addition::Kind kind) = 0;
  // Makes the addition into the nearest that the table can have. Changes nothing that lasts.
  // Throws DatabaseError if the server refuses a trial.
  virtual Fit fit(const TargetTable& table, Addition& addition) = 0;
  // Those that make the additions in one go: all or none, given a transaction where DDL has them.
  virtual Strings statements(const TargetTable& table, const Additions& additions) = 0;

  // Those that take a column's numbering back to its `next`, but not to a number that a row has.
  virtual Strings restart(const TargetTable& table, const ColumnSchema& column) = 0;

  // Those that take away the index or constraint of that name, or such a rule of that column.
  virtual Strings removal(const TargetTable& table, Addition::Kind kind,
                          const std::string& name) = 0;
  // Those that take away what `statements` has made for columns that are gone.
  virtual Strings leftovers(const TargetTable& /*table*/) { return {}; }
  // Those that give an enum these labels, after its own.
  virtual Strings labelling(const TargetTable& /*table*/, const ColumnSchema& /*column*/,
                            const Strings& /*labels*/) {
    return {};
  }
  // Those that make the sequence, unless it `is_there`, and give it its state. None if the engine
  // has no sequences.
  virtual Strings sequence_statements(const Sequence& /*sequence*/, bool /*is_there*/) {
    return {};
  }

  // Runs the statements of SchemaObjects. Within a transaction, if the engine's DDL has those.
  virtual void run(const Strings& statements) = 0;

  // What makes a user's session like Apply's, and the statements as a script for that.
  virtual std::string script_preamble() const = 0;
  virtual std::string as_script(const Strings& statements) const = 0;
  // The same for those of SchemaObjects, which the engine's own client is to run.
  virtual std::string dump_preamble() const { return script_preamble(); }
  virtual std::string as_dump(const Strings& statements) const { return as_script(statements); }
};

// Obstacles and losses that several engines have.
inline constexpr const char* kForeignExpression = "it is an expression in the source's own SQL";
inline constexpr const char* kNeedsTrigger = "the target would need a trigger for it";
inline constexpr const char* kCheckedAtOnce = "it is checked at once, and cannot be deferred";
inline constexpr const char* kCountsByOne = "it counts by one";
inline constexpr const char* kNoMatchFull = "the target has no MATCH FULL";

// In the code of the triggers that do so for an engine that cannot.
inline constexpr const char* kStampMark = "ON UPDATE CURRENT_TIMESTAMP";

// For an engine without full-text, spatial and prefix indexes. A prefix becomes its whole column
// where that is the same to a query and `is_short` says that every value fits an index.
Fit fit_to_whole_columns(Index& index, const std::function<bool(const std::string&)>& is_short);

}  // namespace synchpoint::apply
