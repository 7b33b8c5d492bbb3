#pragma once

#include "common/control/registration.hpp"

namespace synchpoint::capture {

// What became of a registered table.
struct Inspection {
  std::optional<TableShape> shape;  // empty if it was dropped
  std::string fingerprint;
  std::optional<std::string> unlogged_change;  // why its rows may differ from what the log showed
  std::optional<std::string> missed_changes;   // why some of its writes may not be in the log
  std::optional<std::string> detail_obstacle;  // these two as in Registration
  bool detail_is_refused = false;
  std::vector<RowScope> scopes;  // that hold all the rows of the unlogged change, if that is known
  bool types_changed = false;    // the definition of a type that it uses
};

// What the code that edits the register asks of a source's engine.
class RegisterEngine {
 public:
  virtual ~RegisterEngine() = default;

  virtual Strings search_path() = 0;
  // The next four are for CD tables that are real ones. The type of the CD column for a source
  // column.
  virtual std::string cd_type(const ColumnType& type) const { return type.base; }
  // For a table of so many columns that a CD row might not fit: a type with no room to spare, and
  // what gives such a column its cd_type() after all. The second is empty if it has that.
  virtual std::string narrow_cd_type(const ColumnType& type) const { return cd_type(type); }
  virtual std::string widening(const std::string& /*cd_column*/, const ColumnType& /*type*/) const {
    return "";
  }
  virtual std::string_view cd_table_options() const { return ""; }
  virtual size_t max_name_bytes() const = 0;
  // If so, its CD tables are views, which need no statements of evolve()'s. If not, a CD column
  // keeps its first name, which differs from the others in more than letter case.
  virtual bool renames_cd_columns() const { return false; }
  // Whether its log leaves out large values that an update did not touch, unless asked for them.
  virtual bool omits_unchanged_values() const { return false; }
  // Runs the statements that make the CD table of `before` fit its table. `source` is in the
  // transaction that will store the outcome.
  virtual void alter_cd_table(Connection& source, const Registration& before,
                              const Strings& statements);

  // Transactions that began before now may have written changes that the log does not carry.
  virtual std::optional<std::string> writer_horizon() { return std::nullopt; }
  // A commit may reach the log a moment before other sessions can see it.
  virtual void await_visible(int64_t /*transaction_id*/) {}
};

}  // namespace synchpoint::capture
