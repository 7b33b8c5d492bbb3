// What the resolvers make of one conflict.
#pragma once

#include "apply/replica/replica_table.hpp"

namespace synchpoint::apply {

// The master's row is not the one that the replica's edit began from.
struct Dispute {
  const Edit& edit;
  const Image& master;
};

struct Resolution {
  std::optional<Image> row;  // empty if the master wins
  std::optional<std::string> detail;
};

// Each column as the side that changed it has it. Additive ones get both sides' steps.
Resolution merge_columns(const Dispute& dispute);

// Where that is no conflict: the master's row with the update's changes, and its steps.
Image rebased(const Dispute& dispute);

// Within a transaction at the master. Throws MemberError if the query fails.
Resolution ask_user_query(Connection& master, const Dispute& dispute);

// Runs it on no rows. Throws the same.
void try_user_query(Target& master, const Member& member, const MasterTable& table);

}  // namespace synchpoint::apply
