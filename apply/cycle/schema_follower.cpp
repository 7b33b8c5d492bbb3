#include "apply/cycle/schema_follower.hpp"

#include "apply/member/bound_member.hpp"
#include "apply/member/target_ddl.hpp"
#include "common/fault_point.hpp"

namespace synchpoint::apply {
namespace {

// A target whose name was derived from its source's follows a rename.
TableName followed_name(const Member& member, const TableName& new_source) {
  if (!member.target_prefix || member.source == new_source) return member.target;
  const bool keeps_schema = member.target.schema == member.mapped_name(member.source.schema);
  return {keeps_schema ? member.mapped_name(new_source.schema) : member.target.schema,
          *member.target_prefix + member.mapped_name(new_source.table)};
}

bool table_exists(const Target& target, const TableName& name) {
  return target.connection->dialect().table_exists(*target.connection, name);
}

void follow_member(SetInHand& hand, Member& member, const Registration& registration) {
  Target& target = hand.target;
  const bool refresh_follows = member.state == MemberState::NeedsRefresh;
  const Mapping before = target.control.mapping(hand.set.name, member.target);
  const bool by_name = member.shape_level == 0 || member.registration_id != registration.id;
  const MappingUpdate update = follow_columns(member, before, registration, by_name);
  Member next = member;
  next.source = registration.source;
  next.target = followed_name(member, registration.source);
  next.registration_id = registration.id;
  next.shape_level = registration.shape_level;

  DdlTransaction transaction(target);
  if (next.target != member.target) rename_target_table(target, member.target, next.target);
  if (refresh_follows && !table_exists(target, next.target)) {
    next.created_target = true;
    create_target_table(hand.source, target, next, update.mapping, registration);
  } else {
    provide_types(hand.source, target, next, update.mapping);
    alter_target_table(target, next, before, update, refresh_follows && member.owns_rows);
  }
  fault_point("apply-after-ddl");
  transaction.end_of_ddl();
  target.control.fence(hand.set);
  target.control.remove_member(hand.set.name, member.target);
  target.control.insert_member(hand.set, next);
  target.control.save_mapping(hand.set, next.target, update.mapping);
  for (const std::string& note : update.notes) hand.report(next, note);
  // First, so that a crash leaves a row that holds the CD rows under one name or the other.
  if (next.target != member.target) {
    hand.source.control.rename_target(target.reader(hand.set), member.target, next.target);
  }
  transaction.commit();
  member = next;
}

}  // namespace

void follow_schema_changes(SetInHand& hand, Survey& survey) {
  std::vector<Member*> behind;
  for (Member& member : hand.members) {
    if (member.state == MemberState::Dropped) continue;
    const Registration& registration = *survey.registration_of(member);
    if (member.registration_id != registration.id ||
        member.shape_level != registration.shape_level ||
        (member.state == MemberState::NeedsRefresh && !table_exists(hand.target, member.target))) {
      behind.push_back(&member);
    }
  }
  // One table may be waiting for the name that another gives up.
  std::optional<MemberError> failure;
  const auto follow = [&](Member* member) {
    Registration& registration = *survey.registration_of(*member);
    registration.columns = read_columns(*hand.source.connection, registration.id);
    try {
      follow_member(hand, *member, registration);
      return true;
    } catch (const MemberError& error) {
      failure = error;
    } catch (const Error& error) {
      if (error.code() == ExitCode::TryLater) throw;
      failure =
          MemberError(member->target,
                      fmt::format("cannot follow the change to {}: {}. Make the same change to the "
                                  "target by hand, or let Apply's user alter it.",
                                  to_string(registration.source), error.what()));
    }
    return false;
  };
  while (std::erase_if(behind, follow) > 0) {
  }
  if (!behind.empty()) throw MemberError(failure.value());
}

}  // namespace synchpoint::apply
