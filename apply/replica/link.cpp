#include "apply/replica/link.hpp"

#include "apply/model/member_error.hpp"
#include "apply/write/triggers.hpp"

namespace synchpoint::apply {
namespace {

// A change that the user makes to either table is seen within this time.
constexpr Duration kLifetime = std::chrono::seconds(2);

bool is_bound_as(const ReplicaTable& table, const Member& member,
                 const Registration& registration) {
  const auto of_member = [](const Member& each) {
    return std::tie(each.shape_level, each.load_synchpoint, each.filter, each.resolver.kind,
                    each.resolver.argument, each.coerces_values, each.transition);
  };
  const auto of_master = [](const Registration& each) {
    return std::tie(each.id, each.state, each.shape_level, each.detects_conflicts);
  };
  return of_member(table.member()) == of_member(member) &&
         of_master(table.registration()) == of_master(registration);
}

}  // namespace

ReplicaLink::ReplicaLink(const Address& master_address, const Address& replica_address)
    : master(master_address), replica(replica_address) {
  master.session.ask_for_triggers(true);
  master.session.write_as_application();
}

std::shared_ptr<ReplicaTable> ReplicaLink::bind(Source& source, const LockedSet& set,
                                                SourceState& state, const Member& member) {
  Registration* registration = state.registration_of(member);
  if (registration == nullptr) {
    throw MemberError(member.target,
                      fmt::format("its master {0} is no longer registered. Run 'synchpoint-capture "
                                  "register {1}', or unsubscribe the table.",
                                  to_string(member.source), shell_word(to_string(member.source))));
  }

  Mapping mapping = set.mapping_of(member);
  Bound& bound = bound_[member.id()];
  if (bound.expiry.passed() || bound.mapping != mapping ||
      !is_bound_as(*bound.table, member, *registration)) {
    Registration whole = *registration;
    whole.columns = read_columns(*master.connection, whole.id);
    auto table = ReplicaTable::bind(source, set.target, *this, member, whole, mapping);
    if (!table) return nullptr;
    require_triggers_at_one_end(set.target, table->bound().table, master.session,
                                table->master().layout().table, set.members);
    bound = {std::move(table), std::move(mapping), Deadline(kLifetime)};
  }
  return bound.table;
}

}  // namespace synchpoint::apply
