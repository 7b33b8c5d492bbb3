#include "apply/commands/definition/plan.hpp"

#include <set>

#include "apply/commands/definition/member_part.hpp"
#include "apply/commands/definition/stored.hpp"
#include "apply/commands/definition/wanted.hpp"
#include "apply/mapping/ccd_registration.hpp"
#include "apply/subscribe/existing_table.hpp"
#include "apply/subscribe/replicas.hpp"
#include "apply/subscribe/subscriber.hpp"
#include "common/control/layout.hpp"

namespace synchpoint::apply {
namespace {

using MembersBySet = std::map<std::string, std::vector<Member>>;

class Planner {
 public:
  Planner(Source& source, Target& target, const Definition& definition,
          const SubscribeRequest& base)
      : source_(source), target_(target), definition_(definition), base_(base) {}

  DefinitionPlan run() {
    read_target();
    std::vector<Wanted> wanted =
        find_wanted(source_, target_, definition_, base_,
                    {plan_.old_set, held_, plan_.old, fed_tables_}, plan_.warnings);
    require_same_source(wanted);
    plan_removals(wanted);
    // Those that stay come first, so that a new member meets the shares as they will be.
    for (const bool stays : {true, false}) {
      for (const Wanted& each : wanted) {
        if (each.held.has_value() == stays) definition_.within(*each.part, [&] { consider(each); });
      }
    }
    for (const Wanted& each : wanted) {
      if (each.held && each.request)
        definition_.within(*each.part, [&] { require_own_rows(each); });
    }
    if (plan_.changes.empty() && plan_.unchanged.empty()) {
      throw UsageError("{} gives the set no member. To remove a set, unsubscribe it.{}",
                       definition_.path,
                       join(plan_.warnings, "", [](auto& warning) { return "\n  " + warning; }));
    }
    require_way_back(source_, target_, map_to(plan_.changes, &MemberChange::plan));
    return std::move(plan_);
  }

 private:
  MembersBySet& holders_of(const Member& member) {
    return holders_[folded_name(target_.types, member.target)];
  }

  void read_target() {
    if (!open_control_tables(*target_.connection, Side::Target)) return;
    for (const SubscriptionSet& set : target_.control.sets()) {
      const std::vector<Member> members = target_.control.members(set.name);
      for (const Member& member : members) {
        holders_of(member)[set.name].push_back(member);
        // Another set's CCD is there to be read.
        if (set.name == base_.set || !member.ccd_registration) fed_tables_.push_back(member.target);
      }
      if (set.name != base_.set) continue;
      held_ = members;
      plan_.old_set = set;
      plan_.old = read_stored(target_, set, members);
    }
  }

  void require_same_source(const std::vector<Wanted>& wanted) {
    SubscribeRequest request = base_;
    request.tables.refresh_only =
        !any_of(wanted, [](const Wanted& each) { return !each.member.refresh_only; });
    plan_set(source_, request, plan_.old_set);
  }

  void plan_removals(const std::vector<Wanted>& wanted) {
    std::set<std::optional<size_t>> staying;
    std::set<TableName> tables;
    for (const Wanted& each : wanted) {
      staying.insert(each.held);
      tables.insert(folded_name(target_.types, each.member.target));
    }
    for (size_t index = 0; index < held_.size(); ++index) {
      if (staying.contains(index)) continue;
      const Member& member = held_[index];
      plan_.removals.push_back(
          {member, tables.contains(folded_name(target_.types, member.target)),
           member.ccd_registration ? readers_of(*target_.connection, member.target) : Strings()});
      std::erase_if(holders_of(member)[base_.set],
                    [&member](const Member& holder) { return holder.id() == member.id(); });
    }
  }

  void consider(const Wanted& wanted) {
    if (!wanted.request) return plan_.unchanged.push_back(wanted.member);
    try {
      plan_member(wanted);
    } catch (const UsageError& error) {
      const TableName& table = wanted.member.source;
      if (!wanted.is_by_rule() || find_by(held_, &Member::source, table) != nullptr) throw;
      plan_.warnings.push_back(left_out(table, *wanted.part, error));
    }
  }

  void plan_member(const Wanted& wanted) {
    if (wanted.request->already_loaded && wanted.member.kind->starts_full() && !wanted.held)
      require_not_made_anew(wanted.member);
    MembersBySet& holders = holders_of(wanted.member);
    MemberPlan plan =
        plan_members(source_, target_, *wanted.request, {wanted.registration}, holders).at(0);
    const Part before = wanted.held ? plan_.old.members[*wanted.held] : Part(Part::Kind::Member);
    forget_lapsed_exclusions(wanted, plan);
    const Part after = describe_member(target_.types, plan.member, plan.mapping);
    if (after.signature() == before.signature())
      return plan_.unchanged.push_back(held_[wanted.held.value()]);
    const bool deletes_rows = check_table(*wanted.request, plan) || plan.erase_rows;
    std::erase_if(holders[base_.set],
                  [&plan](const Member& holder) { return holder.id() == plan.member.id(); });
    holders[base_.set].push_back(plan.member);
    plan_.changes.push_back(
        {std::move(plan), before, after,
         wanted.is_by_rule() ? std::optional(title_of(*wanted.part)) : std::nullopt, deletes_rows});
  }

  // It would begin at a new start, and never get the changes since the old member's position.
  void require_not_made_anew(const Member& member) const {
    const auto is_forerunner = [&](const Removal& removal) {
      return removal.member.source == member.source &&
             folded_name(target_.types, removal.member.target) ==
                 folded_name(target_.types, member.target);
    };
    if (!any_of(plan_.removals, is_forerunner)) return;
    throw UsageError(
        "{} is made anew, and may lack the source's latest changes. Give --replace in place of "
        "--already-loaded.",
        to_string(member.target));
  }

  // Those of columns that the source no longer has, and the file no longer names.
  static void forget_lapsed_exclusions(const Wanted& wanted, MemberPlan& plan) {
    const Strings typed = wanted.part->all("exclude-column");
    std::erase_if(plan.member.excluded_columns, [&typed](const ExcludedColumn& column) {
      const Strings name{column.name};
      return !any_of(typed, [&name](const std::string& each) {
        return resolve_name(parse_names(each, '.').back(), name) != nullptr;
      });
    });
  }

  // As storing will, as far as that can be done before the table is altered. Returns whether it
  // will delete rows.
  bool check_table(const SubscribeRequest& request, MemberPlan plan) {
    if (!plan.remapped() || (plan.member.created_target && plan.mapping != plan.old_mapping))
      return false;
    check_target_table(target_, plan);
    return rows_to_clear(target_, request, plan).has_value();
  }

  void require_own_rows(const Wanted& wanted) {
    const Member& member = wanted.member;
    for (const auto& [set_name, holders] : holders_of(member)) {
      for (const Member& other : holders) {
        if ((set_name == base_.set && other.source == member.source) ||
            (member.target_filter && member.target_filter != other.target_filter))
          continue;
        throw UsageError("{} is fed by {} (set {}) too, so this needs a target-where of its own",
                         to_string(other.target), to_string(other.source), set_name);
      }
    }
  }

  Source& source_;
  Target& target_;
  const Definition& definition_;
  const SubscribeRequest& base_;
  std::vector<Member> held_;
  std::vector<TableName> fed_tables_;
  std::map<TableName, MembersBySet> holders_;  // by folded name, as they will be
  DefinitionPlan plan_;
};

}  // namespace

DefinitionPlan plan_definition(Source& source, Target& target, const Definition& definition,
                               const SubscribeRequest& base) {
  return Planner(source, target, definition, base).run();
}

}  // namespace synchpoint::apply
