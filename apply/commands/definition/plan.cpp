#include "apply/commands/definition/plan.hpp"

#include <set>

#include "apply/commands/definition/member_part.hpp"
#include "apply/commands/definition/stored.hpp"
#include "apply/mapping/ccd_registration.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/subscribe/column_flags.hpp"
#include "apply/subscribe/existing_table.hpp"
#include "apply/subscribe/mask_flags.hpp"
#include "apply/subscribe/replicas.hpp"
#include "apply/subscribe/rights.hpp"
#include "apply/subscribe/rules.hpp"
#include "apply/subscribe/selection.hpp"
#include "apply/subscribe/subscriber.hpp"
#include "common/control/layout.hpp"

namespace synchpoint::apply {
namespace {

// The members that a definition asks for, paired with those that the set has.

struct Wanted {
  const Part* part;            // a member's, or the rule that covers the table
  Member member;               // which has its source, target and kind
  std::optional<size_t> held;  // the set's member that it carries on
  // Empty if the set has it just as the file does, so that there is nothing to check.
  std::optional<SubscribeRequest> request;
  Registration registration;

  bool is_by_rule() const { return part->kind() == Part::Kind::Rule; }
};

// A set as it is. `definition` has a section for each of `members`, in the same order.
struct Held {
  const std::optional<SubscriptionSet>& set;
  const std::vector<Member>& members;
  const Definition& definition;
  std::vector<TableName> fed_tables;  // of all the target's sets
  bool withholds_columns = false;
};

// Otherwise it must be removed and made anew. So must an archive that is to be a copy, since its
// refresh would erase the rows that it has kept.
bool can_become(const Member& held, const Member& wanted) {
  const bool ends_archive = held.change_filter && !wanted.change_filter &&
                            held.kind->starts_full() && !held.kind->appends();
  return held.kind == wanted.kind && held.refresh_only == wanted.refresh_only &&
         held.lowercase_names == wanted.lowercase_names && !ends_archive;
}

// As --exclude-column takes them. The member's exclusions of columns that are gone stay anyway.
Strings qualified_exclusions(const Wanted& wanted, const Member* held) {
  Strings gone;
  for (size_t index = 0; held != nullptr && index < held->excluded_columns.size(); ++index) {
    const std::string& name = held->excluded_columns[index].name;
    if (live_column_named(wanted.registration, name) == nullptr) gone.push_back(name);
  }
  Strings qualified;
  for (const std::string& typed : wanted.request->tables.excluded_columns) {
    const std::vector<TypedName> parts = parse_names(typed, '.');
    if (resolve_name(parts.back(), gone) != nullptr) continue;
    qualified.push_back(parts.size() > 1 ? typed : to_string(wanted.member.source) + "." + typed);
  }
  return qualified;
}

std::string left_out(const TableName& table, const Part& rule, const Error& error) {
  return fmt::format("{} matches the {}, but is not subscribed: {}", to_string(table),
                     title_of(rule), error.what());
}

class Finder {
 public:
  Finder(Source& source, Target& target, const SubscribeRequest& base, const Held& held)
      : source_(source), target_(target), base_(base), held_(held), selector_(source) {
    const bool is_same_source = held.definition.set.text("source") == base.source.label();
    for (size_t index = 0; index < held.members.size(); ++index) {
      by_identity_[identity(held.members[index])] = index;
      if (is_same_source) by_signature_[held.definition.members[index].signature()] = index;
    }
  }

  void add_member(const Part& part) {
    const auto same = by_signature_.find(part.signature());
    if (same == by_signature_.end()) return add(resolve(part, member_request(part, base_)));
    add({&part, held_.members[same->second], same->second});
  }

  // As the set's next cycle would.
  void add_rule(const Part& part, bool has_masks, Strings& warnings) {
    SubscribeRequest request = member_request(part, base_);
    const Rule rule{part.text("match").value(), part.all("exclude")};
    const std::set<TableName> own = own_tables();
    const bool takes_new_tables =
        !has_masks &&
        (!held_.withholds_columns || !any_of(held_.definition.rules, [&rule](const Part& old) {
          return old.text("match") == rule.pattern;
        }));
    for (const TableName& table : selector_.covered_by(rule, request.tables.refresh_only)) {
      if (sources_.contains(table) || own.contains(table)) continue;
      if (!takes_new_tables && find_by(held_.members, &Member::source, table) == nullptr) continue;
      request.tables.selection = {.tables = {to_string(table)}};
      try {
        add(resolve(part, request));
      } catch (const UsageError& error) {
        if (find_by(held_.members, &Member::source, table) != nullptr) throw;
        warnings.push_back(left_out(table, part, error));
      }
    }
  }

  std::vector<Wanted> finish() {
    if (feed_) {
      source_.put_to({true, feed_->first});
    } else if (held_.set) {
      source_.put_to(source_use(*held_.set));
    }
    return std::move(wanted_);
  }

 private:
  using Identity = std::pair<TableName, TableName>;

  Identity identity(const Member& member) const {
    return {member.source, folded_name(target_.types, member.target)};
  }

  // A table that Apply itself feeds in the source's database would be copied without end.
  std::set<TableName> own_tables() {
    std::set<TableName> tables;
    if (!is_same_database(source_, target_)) return tables;
    tables.insert(held_.fed_tables.begin(), held_.fed_tables.end());
    for (const Wanted& wanted : wanted_) tables.insert(wanted.member.target);
    return tables;
  }

  Wanted resolve(const Part& part, const SubscribeRequest& request) {
    Wanted wanted{.part = &part, .request = request};
    wanted.registration = selector_.select(request.tables).at(0);
    wanted.member = new_member(target_, request, wanted.registration);
    if (!request.tables.refresh_only) require_same_feed(wanted.member.source);
    const auto held = by_identity_.find(identity(wanted.member));
    if (held != by_identity_.end() && can_become(held_.members[held->second], wanted.member))
      wanted.held = held->second;
    wanted.request->tables.excluded_columns =
        qualified_exclusions(wanted, wanted.held ? &held_.members[*wanted.held] : nullptr);
    for (std::string& typed : wanted.request->tables.column_types) {
      if (parse_names(parse_column_type_flag(typed).first, '.').size() == 1)
        typed.insert(0, to_string(wanted.member.source) + ".");
    }
    for (std::string& typed : wanted.request->tables.masks) {
      if (MaskFlag(typed).tables.empty()) typed.insert(0, "*.");
    }
    return wanted;
  }

  void require_same_feed(const TableName& table) {
    if (!feed_) feed_.emplace(source_.use.feed, table);
    if (feed_->first == source_.use.feed) return;
    throw UsageError(
        "{} and {} move on apart from each other, so one set cannot have both. Give each a set of "
        "its own.",
        to_string(feed_->second), to_string(table));
  }

  void add(Wanted wanted) {
    const Member& member = wanted.member;
    const auto [first, is_first] = lines_.emplace(identity(member), wanted.part->line());
    if (!is_first) {
      throw UsageError("{} goes to {} in line {} already", to_string(member.source),
                       to_string(member.target), first->second);
    }
    sources_.insert(member.source);
    wanted_.push_back(std::move(wanted));
  }

  Source& source_;
  Target& target_;
  const SubscribeRequest& base_;
  const Held& held_;
  Selector selector_;
  std::map<Identity, size_t> by_identity_;
  std::map<std::string, size_t> by_signature_;
  std::map<Identity, int> lines_;
  std::set<TableName> sources_;
  std::optional<std::pair<std::string, TableName>> feed_;  // and the first table that has it
  std::vector<Wanted> wanted_;
};

// Throws UsageError. A table that only a rule asks for, and the set lacks, is left out with a
// warning instead.
std::vector<Wanted> find_wanted(Source& source, Target& target, const Definition& definition,
                                const SubscribeRequest& base, const Held& held, Strings& warnings) {
  Finder finder(source, target, base, held);
  Misfits misfits;
  for (const Part& part : definition.members)
    misfits.check([&] { definition.within(part, [&] { finder.add_member(part); }); });
  misfits.refuse_if_any();
  const bool has_masks =
      any_of(definition.members, [](const Part& part) { return !part.all("mask").empty(); });
  for (const Part& part : definition.rules)
    definition.within(part, [&] { finder.add_rule(part, has_masks, warnings); });
  return finder.finish();
}

using MembersBySet = std::map<std::string, std::vector<Member>>;

class Planner {
 public:
  Planner(Source& source, Target& target, const Definition& definition,
          const SubscribeRequest& base)
      : source_(source), target_(target), definition_(definition), base_(base) {}

  DefinitionPlan run() {
    read_target();
    std::vector<Wanted> wanted = find_wanted(source_, target_, definition_, base_,
                                             {plan_.old_set, held_, plan_.old, fed_tables_,
                                              withholds_columns(target_, base_.set, held_)},
                                             plan_.warnings);
    require_same_source(wanted);
    plan_removals(wanted);
    Misfits misfits;
    // Those that stay come first, so that a new member meets the shares as they will be.
    for (const bool stays : {true, false}) {
      for (const Wanted& each : wanted) {
        if (each.held.has_value() == stays)
          misfits.check([&] { definition_.within(*each.part, [&] { consider(each); }); });
      }
    }
    if (!plan_.changes.empty() || !misfits.empty()) check_rights(wanted, misfits);
    misfits.refuse_if_any();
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
  void check_rights(const std::vector<Wanted>& wanted, Misfits& misfits) {
    check_source_rights(
        source_, any_of(wanted, [](const Wanted& each) { return !each.member.refresh_only; }),
        misfits);
    check_target_rights(target_, is_installed_, map_to(plan_.changes, &MemberChange::plan),
                        misfits);
  }

  MembersBySet& holders_of(const Member& member) {
    return holders_[folded_name(target_.types, member.target)];
  }

  void read_target() {
    is_installed_ = open_control_tables(target_.store(), Side::Target);
    if (!is_installed_) return;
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
           member.ccd_registration ? readers_of(target_.store(), member.target) : Strings()});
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
    Misfits misfits;
    auto plans =
        plan_members(source_, target_, *wanted.request, {wanted.registration}, holders, misfits);
    if (!misfits.empty()) throw UsageError("{}", join(misfits.problems(), "\n    "));
    MemberPlan plan = std::move(plans.at(0));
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
  bool is_installed_ = false;
};

}  // namespace

DefinitionPlan plan_definition(Source& source, Target& target, const Definition& definition,
                               const SubscribeRequest& base) {
  return Planner(source, target, definition, base).run();
}

}  // namespace synchpoint::apply
