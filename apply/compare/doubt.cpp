#include "apply/compare/doubt.hpp"

#include "common/ranges.hpp"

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
  ControlTables(target).update("subs_membr",
                               {{"doubt", static_cast<char>(kind)},
                                {"doubt_time", current_time()},
                                {"doubt_reason", reason}},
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

void flag_for_repair(const Target& target, const std::string& set_name, Member& member) {
  if (member.can_be_mended() &&
      any_of(target.control.mapping(set_name, member.id()), &MappedColumn::is_key)) {
    member.state = MemberState::NeedsRefresh;
    member.refresh_mode = RefreshMode::Differential;
  } else {
    member.flag_for_reload();
  }
  member.refresh_ordered = true;
}

void verify_hand_load(const Target& target, const std::string& set_name, Member& member) {
  if (!member.form.complete) return;  // it begins empty, and so was not loaded
  flag_for_repair(target, set_name, member);
  raise_doubt(*target.connection, set_name, member.id(), DoubtKind::Unverified, "--already-loaded");
}

}  // namespace synchpoint::apply
