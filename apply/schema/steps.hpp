// What a twin and a translation share.
#pragma once

#include "apply/ports/schema_object.hpp"
#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// What may have kept a change out of a table, or out of any if that is not known.
struct Obstacle {
  enum class Kind {
    Restriction,  // a unique key or a check
    Reference,    // a foreign key, from it or to it
    Dependent,    // anything that keeps one of its columns from being altered
  };

  Kind kind;
  std::optional<TableName> table;
};

// As ibmsnap_subs_objects has it.
std::string id_of(const SchemaObject& object);
// Whether it would act while the set writes, and must not.
bool needs_quiet(const LockedSet& set, const SchemaObject& object);

// In a transaction of its own, or a part of the caller's. Returns the target's refusal.
std::optional<DatabaseError> try_ddl(Target& target, const std::function<void()>& step);

void order_reload(LockedSet& set, Member& member, const std::string& reason);

}  // namespace synchpoint::apply
