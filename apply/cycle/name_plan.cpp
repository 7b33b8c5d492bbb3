#include "apply/cycle/name_plan.hpp"

#include <set>

namespace synchpoint::apply {
namespace {

using Kind = NameStep::Kind;

bool reads_one_table(const Member& member) {
  return !member.refresh_only && member.view_tables.empty() && member.state != MemberState::Parked;
}

class NamePlanner {
 public:
  NamePlanner(const std::vector<Member>& members, const Registrations& registrations,
              const NameInquiries& ask)
      : members_(members), registrations_(registrations), ask_(ask) {}

  NamePlan plan() {
    for (size_t index = 0; index < members_.size(); ++index) {
      if (reads_one_table(members_[index])) review_former_names(index);
    }
    if (!plan_.steps.empty()) return plan_;
    for (size_t index = 0; index < members_.size(); ++index) {
      if (reads_one_table(members_[index])) review_name(index);
    }
    hold_back_movers();
    for (const size_t index : movers_) remember(index);
    return plan_;
  }

 private:
  // Null if the member goes by its name already.
  const Registration* own(const Member& member) const {
    const auto found = registrations_.find(member.registration_id);
    return found == registrations_.end() || member.shape_level == 0 ? nullptr : &found->second;
  }

  const Registration* holder(const TableName& name) const {
    const Registration* found = find_registration(registrations_, name);
    return found != nullptr && found->holds_name() ? found : nullptr;
  }

  void add(Kind kind, size_t index, const TableName& name) {
    plan_.steps.push_back({kind, index, name});
  }

  void remember(size_t index) {
    const Member& member = members_[index];
    if (!contains(member.former_names, member.source)) add(Kind::Remember, index, member.source);
  }

  void bind(size_t index, const TableName& name) {
    if (!ask_.is_behind(members_[index])) return add(Kind::Bind, index, name);
    plan_.is_postponed = true;
    if (name == members_[index].source) remember(index);
  }

  // Whether the two have, or will have, the same target for that table.
  bool stands_in_for(const Member& other, const Member& member, const Registration& table) const {
    return own(other) == &table &&
           other.target_for(table.source) == member.target_for(table.source) &&
           ask_.are_alike(member, other);
  }

  void review_former_names(size_t index) {
    const Member& member = members_[index];
    for (const TableName& name : member.former_names) {
      const Registration* table = holder(name);
      if (table == nullptr) continue;
      if (table == own(member)) return add(Kind::Forget, index, name);
      // It has yet to leave that name, which review_name() sees to.
      if (name == member.source) continue;
      if (!member.follows_renames()) return bind(index, name);
      const bool is_served = any_of(members_, [&](const Member& other) {
        return other.target == member.target_for(name) || stands_in_for(other, member, *table);
      });
      return add(is_served ? Kind::Forget : Kind::Duplicate, index, name);
    }
  }

  // Its table was renamed, dropped and made again, which left only its former names in the
  // register.
  bool has_lost_its_table(const Member& member) const {
    return member.state != MemberState::Dropped &&
           find_registration(registrations_, member.source) == nullptr &&
           any_of(registrations_, [&member](const auto& entry) {
             return contains(entry.second.former_names, member.source);
           });
  }

  void review_name(size_t index) {
    const Member& member = members_[index];
    const Registration* table = own(member);
    if (table == nullptr && has_lost_its_table(member)) return bind(index, member.source);
    if (table == nullptr || table->source == member.source) return;
    const bool is_taken = holder(member.source) != nullptr;
    if (table->state == RegistrationState::Dropped) {
      if (is_taken) bind(index, member.source);
    } else if (table->is_displaced() || (is_taken && !member.follows_renames())) {
      bind(index, member.source);
    } else if (member.follows_renames()) {
      movers_.insert(index);
    } else {
      remember(index);
    }
  }

  bool may_move(size_t index) const {
    const Member& member = members_[index];
    const TableName& name = own(member)->source;
    const Member* occupant = find_by(members_, &Member::target, member.target_for(name));
    const bool is_contested =
        occupant != nullptr && occupant != &member && occupant->source == name;
    if (is_contested && !movers_.contains(occupant - members_.data())) return false;
    // That was decided before a kill, which may have left a swap half made.
    if (contains(member.former_names, member.source)) return true;
    const Registration* successor = holder(member.source);
    if (successor == nullptr) return !ask_.exists(member.source);
    // A rule takes the renamed table in anyway, and the name keeps its indexes and grants.
    if (member.chosen_by_rule && !is_contested) return false;
    return any_of(movers_,
                  [&](size_t other) { return stands_in_for(members_[other], member, *successor); });
  }

  // One that must stay may keep another from moving.
  void hold_back_movers() {
    for (size_t before = 0; std::exchange(before, movers_.size()) != movers_.size();) {
      for (const size_t index : std::set<size_t>(movers_)) {
        if (may_move(index)) continue;
        movers_.erase(index);
        bind(index, members_[index].source);
      }
    }
  }

  const std::vector<Member>& members_;
  const Registrations& registrations_;
  const NameInquiries& ask_;
  std::set<size_t> movers_;  // whose targets are to be renamed with their tables
  NamePlan plan_;
};

}  // namespace

NamePlan plan_names(const std::vector<Member>& members, const Registrations& registrations,
                    const NameInquiries& ask) {
  return NamePlanner(members, registrations, ask).plan();
}

}  // namespace synchpoint::apply
