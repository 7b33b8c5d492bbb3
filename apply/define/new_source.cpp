#include "apply/define/new_source.hpp"

#include "apply/ccd/registration.hpp"
#include "apply/control/history_notes.hpp"

namespace synchpoint::apply {

void find_feed(Source& source, const std::vector<Member>& members) {
  const Registrations ccds = registered_ccds(*source.connection);
  for (const Member& member : members) {
    const Registration* found =
        member.refresh_only ? nullptr : find_registration(ccds, member.source);
    if (found != nullptr) return source.put_to({true, found->ccd.value().feed});
  }
  if (!source.control->progress().source_id.empty()) return;
  throw UsageError(
      "{} no longer has the CCD {}. Subscribe or register that again there, or unsubscribe this "
      "set.",
      source.connection->address().label(), to_string(members.at(0).source));
}

void forget_positions(Connection& target, const std::string& set_name, Member& member) {
  if (member.recorded_synchpoint) {
    add_note(target, set_name, member.id(),
             {HistoryNote::Type::Gap,
              "its source was replaced, or went backwards; positions may repeat from here on",
              member.recorded_synchpoint});
  }
  member.recorded_synchpoint = member.accepted_synchpoint = member.load_synchpoint = std::nullopt;
  withdraw_ccd(target, member);
  const bool stays_a_source =
      member.ccd_registration && member.form.complete && member.form.condensed;
  member.ccd_registration = stays_a_source ? std::optional(new_ccd_id()) : std::nullopt;
}

}  // namespace synchpoint::apply
