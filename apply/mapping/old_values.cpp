#include "apply/mapping/old_values.hpp"

#include "apply/mapping/bound_member.hpp"
#include "apply/model/facts.hpp"
#include "apply/model/view_basis.hpp"
#include "common/base/error.hpp"

namespace synchpoint::apply {
namespace {

std::string how_to_get_old_values(const Registration& registration) {
  if (registration.ccd) return "Give its CCD --before-images";
  return fmt::format("Register {} with --before-images",
                     to_string(base_tables(registration).front()->source));
}

}  // namespace

void require_known_rows(const Member& member, const Registration& registration) {
  if (!member.kind->needs_old_rows() || !is_filter_blind(member, registration)) return;
  throw UsageError(
      "{} must tell whether a row of {} met its filter before it was changed or deleted. {}, or "
      "filter by its key.",
      member.kind->flags(), to_string(registration.source), how_to_get_old_values(registration));
}

void require_old_values(const Member& member, const Mapping& mapping,
                        const Registration& registration) {
  if (!registration.is_captured() || member.kind->groups_rows()) return;
  const bool guesses_deletes = member.is_join() ? registration.view->root.has_value()
                                                : is_filter_blind(member, registration);
  if (member.key_origin == KeyOrigin::Assumed && !member.kind->appends() && guesses_deletes) {
    throw UsageError(
        "a row of {} that is left out may have the --key of one that is not, and its change would "
        "delete that one. {}.",
        to_string(registration.source),
        member.is_join() ? "Keep the view's own key" : how_to_get_old_values(registration));
  }
  const bool by_whole_row = !member.kind->appends() && !any_of(mapping, &MappedColumn::is_key);
  if (by_whole_row && !member.is_join() && is_filter_blind(member, registration)) {
    throw UsageError("{} shows no key, so its filter must be judged by old values. {}.",
                     to_string(registration.source), how_to_get_old_values(registration));
  }
  for (const MappedColumn& mapped : mapping) {
    if (mapped.dropped || !(mapped.is_key || by_whole_row) ||
        has_old_values(mapped.expression, registration))
      continue;
    throw UsageError(
        "rows of {} would be found by {}, whose old value an update or a delete does not show. {}.",
        to_string(registration.source), spell(mapped.target_name),
        how_to_get_old_values(registration));
  }
}

}  // namespace synchpoint::apply
