// Why a member's table cannot be taken for right. A doubt is kept in the member's row, and makes
// its set unhealthy until the table is refreshed or a validation finds it equal.
#pragma once

#include <string>

#include "apply/store/target_control.hpp"

namespace synchpoint::apply {

// sql/set_problems.sql has these letters too.
enum class DoubtKind : char {
  Differs = 'D',
  RepairFailed = 'F',
  Unverified = 'U',    // the user has loaded it, or only a subset is loaded
  BeyondRepair = 'X',  // a refresh may write the same wrong values, so only a validation clears it
};

// The reason for the second kind of Unverified.
constexpr const char* kOnlySubsets = "only subsets are loaded";

void raise_doubt(Connection& target, const std::string& set_name, const MemberId& member,
                 DoubtKind kind, const std::string& reason);
// In the transaction that gives all of the member's rows the source's values.
void clear_doubt_by_refresh(Connection& target, const std::string& set_name,
                            const MemberId& member);
// A doubt that was raised after the validation began stays.
void clear_doubt_by_validation(Connection& target, const std::string& set_name,
                               const MemberId& member, Timestamp began);
// Whether any member that is fed has one.
bool has_doubts(Connection& target, const std::string& set_name);

}  // namespace synchpoint::apply
