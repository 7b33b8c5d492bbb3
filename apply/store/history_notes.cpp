#include "apply/store/history_notes.hpp"

#include "apply/store/target_control.hpp"

namespace synchpoint::apply {

void add_note(Connection& target, const std::string& set_name, const MemberId& member,
              const HistoryNote& note) {
  ControlTables::Assignments values = member_key(set_name, member);
  values.insert(values.end(), {{"note_time", current_time()},
                               {"note_type", note.type},
                               {"after_synchpoint", note.after},
                               {"through_synchpoint", note.through},
                               {"description", note.description}});
  ControlTables(target).insert("history_notes", values);
}

int64_t count_refreshes(Connection& target, const MemberId& member) {
  const RowBatch count = ControlTables(target).select("history_notes", "count(*)",
                                                      {{"target_owner", member.target.schema},
                                                       {"target_table", member.target.table},
                                                       {"member_number", member.number},
                                                       {"note_type", HistoryNote::Type::Refresh}});
  return Fields(count[0]).integer();
}

}  // namespace synchpoint::apply
