#pragma once

#include "apply/ports/schema_engine.hpp"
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

}  // namespace synchpoint::apply
