// A definition as the control tables hold it.
#pragma once

#include "apply/commands/definition/file.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// The members' sections are in the order of `members`.
Definition read_stored(Target& target, const SubscriptionSet& set,
                       const std::vector<Member>& members);

// All but the members and the source, where `wanted` differs from `old`. The set must have its
// row. In the caller's transaction.
void save_settings(Target& target, const Definition& old, const Definition& wanted);

// The qualifier in the prune rows that a database holds for the reader, where it is only shown.
void relabel_reader(Connection& database, const Reader& reader);

}  // namespace synchpoint::apply
