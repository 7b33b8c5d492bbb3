#pragma once

#include <optional>
#include <string>
#include "common/text.hpp"

namespace synchpoint::apply {

enum class TargetStructure {
  Ccd = 3,
  PointInTime = 4,
  BaseAggregate = 5,
  ChangeAggregate = 6,
  Replica = 7,
  UserCopy = 8,
};

// What kind of table a member's target is. docs/target-kinds.md describes each.
struct Form {
  TargetStructure structure = TargetStructure::UserCopy;
  bool condensed = true;  // it has one row for each of the source's
  bool complete = true;   // it begins with the rows that the source has

  bool operator==(const Form&) const = default;
  bool is_ccd() const { return structure == TargetStructure::Ccd; }
  bool is_replica() const { return structure == TargetStructure::Replica; }
  bool is_aggregate() const {
    return structure == TargetStructure::BaseAggregate ||
           structure == TargetStructure::ChangeAggregate;
  }
  // A row that the source deletes goes from it too.
  bool is_copy() const { return !is_ccd() && !is_aggregate(); }
  bool appends() const { return !condensed; }
  bool is_history() const { return is_ccd() && appends(); }
  bool marks_deletes() const { return is_ccd() && condensed; }
};

// What --as takes.
Strings structure_names();
// `condensed` and `complete` count only for a CCD. Empty for a name that is not known.
std::optional<Form> parse_form(std::string_view name, bool condensed, bool complete);
std::string structure_name(const Form& form);
// "--as ccd --complete"
std::string to_flags(const Form& form);

}  // namespace synchpoint::apply
