#include "apply/store/doubt.hpp"

namespace synchpoint::apply {
namespace {

void clear_doubt_where(Connection& target, const std::string& set_name, const MemberId& member,
                       const std::string& condition, const Param& value) {
  ControlTables(target).execute(
      "UPDATE {subs_membr} SET doubt = NULL, doubt_time = NULL, doubt_reason = NULL WHERE set_name "
      "= ? AND target_owner = ? AND target_table = ? AND member_number = ? AND " +
          condition,
      {set_name, member.target.schema, member.target.table, member.number, value});
}

}  // namespace

void raise_doubt(Connection& target, const std::string& set_name, const MemberId& member,
                 DoubtKind kind, const std::string& reason) {
  ControlTables(target).update(
      "subs_membr", {{"doubt", kind}, {"doubt_time", current_time()}, {"doubt_reason", reason}},
      member_key(set_name, member));
}

void clear_doubt_by_refresh(Connection& target, const std::string& set_name,
                            const MemberId& member) {
  clear_doubt_where(target, set_name, member, "doubt <> ?",
                    static_cast<char>(DoubtKind::BeyondRepair));
}

void clear_doubt_by_validation(Connection& target, const std::string& set_name,
                               const MemberId& member, Timestamp began) {
  clear_doubt_where(target, set_name, member, "doubt_time <= ?", began);
}

bool has_doubts(Connection& target, const std::string& set_name) {
  return !ControlTables(target)
              .select("subs_membr", "1", {{"set_name", set_name}},
                      "AND doubt IS NOT NULL AND member_state NOT IN ('P', 'D')")
              .empty();
}

}  // namespace synchpoint::apply
