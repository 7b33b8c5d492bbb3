#include "apply/schema/steps.hpp"

#include "apply/mapping/target_alteration.hpp"
#include "apply/store/kept_objects.hpp"
#include "common/base/fault_point.hpp"

namespace synchpoint::apply {

std::string id_of(const SchemaObject& object) { return definition_digest(object.title()); }

bool needs_quiet(const LockedSet& set, const SchemaObject& object) {
  const bool is_asked_for =
      object.role == SchemaObject::Role::Acts && set.row.fire_triggers && object.home;
  const bool is_suspended = object.is_suspendable && !set.target.session.fires({});
  return !object.quiet_create.empty() && !is_asked_for && !is_suspended;
}

std::optional<DatabaseError> try_ddl(Target& target, const std::function<void()>& step) {
  if (target.store().in_transaction()) return attempt_ddl(target, step);
  DdlTransaction transaction(target);
  auto error = attempt_ddl(target, step);
  if (error) return error;
  fault_point("finish-before-commit");
  transaction.commit();
  return std::nullopt;
}

void order_reload(LockedSet& set, Member& member, const std::string& reason) {
  SetTransaction transaction(set);
  life::require_reload(member, RefreshMode::Differential);
  set.save(member);
  set.report(member, "it needs a refresh, because " + reason);
  transaction.commit();
}

}  // namespace synchpoint::apply
