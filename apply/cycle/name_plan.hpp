// Which table each member is to read, after tables at the source have been renamed, dropped or
// made.
//
// A registration follows its table. But the application knows a table by its name, so:
//
//   1. A member whose source's name has passed to another table stays with the name, and is
//      refreshed. That is a drop and a create, or an online schema change.
//   2. Any other member follows its table, and remembers the name that it leaves. If its target's
//      name was derived from that, it is renamed too.
//   3. If a later table takes a remembered name, a member whose target kept its name goes back to
//      that. For one that was renamed, a second member is made under the old name.
//
// Where members that are alike pass their names round, as in a swap, 2 gives the same tables as 1,
// and costs no refresh.
#pragma once

#include <functional>

#include "apply/model/member.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

struct NameStep {
  enum class Kind {
    Remember,   // its table is leaving this name
    Forget,     // its own table is back under this name, or another member sees to it
    Bind,       // it is to read whatever table has this name
    Duplicate,  // a second member is to do that
  };
  Kind kind;
  size_t member;  // its index
  TableName name;

  bool operator==(const NameStep&) const = default;
};

// What is costly to know, and so is asked only after a rename.
struct NameInquiries {
  // Whether the source has a table of this name now, registered or not.
  std::function<bool(const TableName&)> exists;
  // Whether they would make the same of the same table.
  std::function<bool(const Member&, const Member&)> are_alike;
  // Whether it has yet to record changes of the table that it reads.
  std::function<bool(const Member&)> is_behind;
};

struct NamePlan {
  std::vector<NameStep> steps;  // once they are taken, there may be more
  bool is_postponed = false;    // a member that is behind stays with its table for now
};

NamePlan plan_names(const std::vector<Member>& members, const Registrations& registrations,
                    const NameInquiries& ask);

}  // namespace synchpoint::apply
