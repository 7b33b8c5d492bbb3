#pragma once

#include "apply/ports/target_types.hpp"
#include "apply/set/endpoints.hpp"
#include "apply/subscribe/misfits.hpp"
#include "apply/subscribe/request.hpp"

namespace synchpoint::apply {

// One member that `subscribe` is to make or change.
struct MemberPlan {
  Registration registration;  // with the before images that it could ask for
  Member member;
  Mapping mapping;
  std::optional<Mapping> old_mapping;  // these two if the set has this member already
  std::optional<Member> old_member;
  bool create_table = false;
  bool erase_rows = false;  // which its kind of target would otherwise keep
  bool refiltered = false;
  bool set_has_masks = false;  // so far; asked only if some of its columns wait
  // The source's columns that --mask names, and whether they get a mask or `none`.
  std::map<std::string, bool> mask_choices;
  Strings warnings;

  bool is_new() const { return !old_mapping; }
  bool remapped() const { return old_mapping && (refiltered || *old_mapping != mapping); }
};

// Checks the request against both ends, and changes nothing. `others` are the target's members, by
// set. A table that does not fit gets no plan, and is added to `misfits`.
std::vector<MemberPlan> plan_members(Source& source, Target& target,
                                     const SubscribeRequest& request,
                                     const std::vector<Registration>& registrations,
                                     const std::map<std::string, std::vector<Member>>& others,
                                     Misfits& misfits);

// The member as the request would make it, but for its columns and its filter.
Member new_member(Target& target, const SubscribeRequest& request, const Registration& registration,
                  const Preset* preset = nullptr);
// The same for any two names that the engine takes for one.
TableName folded_name(const TargetTypes& engine, const TableName& name);

bool is_same_database(Source& source, Target& target);

// Where the engine folds names, the case that the user typed is the one meant.
std::string target_spelling(const TargetTypes& engine, const TypedName& typed);
// The value of a flag that takes TABLE or SCHEMA.TABLE. Throws UsageError.
TableName parse_target_name(TargetTypes& engine, const std::string& typed, std::string_view flag,
                            const std::string& default_schema);

// The registration of the member's table, with the RowDetail that the member needs.
Registration table_as_needed(const MemberPlan& plan);

}  // namespace synchpoint::apply
