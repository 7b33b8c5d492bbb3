#pragma once

#include <set>

#include "apply/ports/schema_engine.hpp"
#include "apply/schema/report.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// A member, with the schemas at both of its ends.
struct Copy {
  Member member;
  TableSchema source;
  TargetTable target;
  // The target's column for each of the source's whose values it holds unchanged.
  std::map<std::string, std::string> names;
  Strings computed;  // source columns whose target an expression fills
  Strings hidden;    // source columns with a mask that gives many rows one value
  std::map<std::string, std::string> masks;  // the rules of those among `names` that have one

  std::optional<std::string> target_name(const std::string& source_column) const;
  // The same for all of the columns. Unless why_not_copied() is empty, some are missing.
  Strings target_names(const Strings& source_columns) const;
  std::string why_not_copied(const Strings& source_columns) const;
  // The source's columns that this SQL may refer to.
  Strings mentioned_in(const std::string& sql) const;
};

// Why the member's table cannot have its source's constraints; empty if it can.
std::string reason_to_pass_over(const Member& member);

// Empty if the member's source is no table. Throws MemberError if its target is missing.
std::optional<Copy> read_copy(SchemaReader& source, Target& target, const std::string& set_name,
                              const Member& member);

// Works out what a copy lacks of its source's schema, and reports what it cannot have.
class Planner {
 public:
  // `alike`: the source and the target have the same engine.
  Planner(Target& target, SchemaWriter& writer, SchemaReport& report, bool alike)
      : target_(target), writer_(writer), report_(report), alike_(alike) {}

  // All but the foreign keys, which need their parents' keys first. `copies` holds all that are
  // being finished, and their parents.
  Additions plan_table(const Copy& copy, const std::vector<Copy>& copies);
  Additions plan_references(const Copy& copy, const std::vector<Copy>& copies);
  Additions plan_numbering(const Copy& copy);
  // What the plans since the last call have found at the target already, under its names there.
  Additions take_found() { return std::exchange(found_, {}); }

 private:
  // In plan_columns.cpp.
  void plan_column(const Copy& copy, const ColumnSchema& original);
  void plan_rule(const Copy& copy, Addition::Kind kind, const ColumnSchema& original,
                 const ColumnSchema& wanted, bool is_there);
  void plan_numbering(const Copy& copy, const ColumnSchema& original, ColumnSchema wanted);
  void plan_limits(const Copy& copy, const ColumnSchema& original, const std::string& name);
  void note_collations(const Copy& copy);
  // In plan_constraints.cpp.
  void plan_index(const Copy& copy, const Index& original, bool is_referred_to);
  void plan_check(const Copy& copy, const Check& original);
  void plan_reference(const Copy& copy, const Reference& original, const Copy* parent);

  // Takes the addition into the plan, as far as the target can have it. Of one that is there
  // already it only reports the losses, so that every run lists the same.
  void propose(const Copy& copy, Addition addition, const std::string* held_name = nullptr,
               const std::string& loss = "");
  void leave_out(const Copy& copy, const Addition& addition, const std::string& reason);
  // Why the source's SQL would not mean the same at the target; empty if it would.
  std::string why_not_portable(const Copy& copy, const std::string& sql) const;

  // The names to try for an index or a constraint, the better first.
  Strings names_for(const Copy& copy, const Addition& addition);
  void give_name(const Copy& copy, Addition& addition);

  Target& target_;
  SchemaWriter& writer_;
  SchemaReport& report_;
  bool alike_;
  Additions plan_;
  Additions found_;
  TargetTable planned_;                                        // as it will be with `plan_`
  std::set<std::pair<std::string, std::string>> names_given_;  // by scope, in lower case
};

}  // namespace synchpoint::apply
