#pragma once

#include "apply/write/change_writer.hpp"
#include "common/base/log.hpp"
#include "common/db/transaction.hpp"

// The three ways to bring a copy up to date. Each returns how many changes were reworked, and
// leaves it to the caller to undo its work if it fails.
namespace synchpoint::apply {

// The quickest: one delete, update and insert for the net effect per key. Empty if a row that it
// should update is missing, or a key moved with values that only the target has. It may break a
// unique index that the source's order did not.
std::optional<int64_t> apply_net_effect(TableWriter& writer, const Spool& changes);

// Takes out every row that the changes touch, then puts in what they left. No unique index that
// holds in the end can object, but a foreign key that is enforced would.
int64_t apply_by_replacement(Target& target, TableWriter& writer, const Spool& changes);

// The net effect in two halves, between which foreign keys may need other tables to be written.
// The first adds and updates the rows that are there in the end, and returns false if it cannot.
bool write_survivors(TableWriter& writer, const Spool& changes);
void erase_departed(TableWriter& writer, const Spool& changes);

// Replays the members' changes in their common order, as foreign keys and triggers expect.
int64_t apply_in_order(Target& target, std::span<const MemberChanges* const> members,
                       const WriteOptions& options);

// Tries a method, and undoes it if it gives up or trips over a constraint of that kind.
template <typename Method>
std::optional<int64_t> attempt(Connection& target, const Method& method,
                               Fault obstacle = Fault::UniqueViolation) {
  Savepoint savepoint(target);
  try {
    const std::optional<int64_t> reworked = method();
    if (reworked) savepoint.keep();
    return reworked;
  } catch (const DatabaseError& error) {
    if (error.fault() != obstacle) throw;
    log::debug("trying another way: {}", error.what());
    return std::nullopt;
  }
}

}  // namespace synchpoint::apply
