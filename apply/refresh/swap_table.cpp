#include "apply/refresh/swap_table.hpp"

#include "apply/mapping/pending_change.hpp"
#include "apply/mapping/target_alteration.hpp"
#include "common/base/fault_point.hpp"

namespace synchpoint::apply {
namespace {

// In the table's own schema, which its triggers cannot leave.
TableName beside(const Member& member, std::string_view role) {
  return {member.target.schema,
          fmt::format("ibmsnap_{}_{:x}", role, hash_bytes(quote(member.target)))};
}

TableName original_table(const Member& member) { return beside(member, "original"); }

void add_swap(const Member& member, std::vector<TableRename>& renames) {
  renames.push_back({member.target, original_table(member)});
  renames.push_back({swap_table(member), member.target});
}

void copy_all_rows(Target& target, const TableName& from, const TableName& to) {
  Strings stored;
  for (const Column& column : require_target_table(target, from).columns) {
    if (!column.generation) stored.push_back(column.name);
  }
  target.connection->execute(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", quote(to),
                                         quote_list(stored), quote(from)));
}

void refill_original(Target& target, const Member& member, const PendingChange& change) {
  Member original = member;
  original.target = original_table(member);
  try {
    target.connection->execute("DELETE FROM " + quote(original.target));
    alter_target_table(target, original, change.before, change.update, true);
    copy_all_rows(target, member.target, original.target);
    target.ddl.shut_out_older_snapshots(original.target);
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw MemberError(
        member.target,
        fmt::format("it has its new columns and rows, but its triggers and foreign keys are still "
                    "on {0}, which cannot take those: {1}. Remove what is in the way there, or "
                    "drop {0} to go on without them.",
                    to_string(original.target), error.what()));
  }
}

}  // namespace

TableName swap_table(const Member& member) { return beside(member, "swap"); }

void create_swap_table(Target& target, const Member& member, bool with_rows) {
  drop_if_exists(target, swap_table(member));
  target.ddl.create_like(swap_table(member), member.target);
  if (with_rows) copy_all_rows(target, member.target, swap_table(member));
}

void commit_with_swaps(LockedSet& set, Transaction& transaction) {
  std::vector<TableRename> renames;
  for (const Member& member : set.members) {
    const auto change = pending_change_of(member);
    if (change && change->is_shown) add_swap(member, renames);
  }
  if (!renames.empty() && !set.target.store().spoiled()) set.target.ddl.rename_together(renames);
  transaction.commit();
}

void finish_swap(Target& target, const std::string& set_name, Member& member) {
  const auto change = pending_change_of(member);
  if (!change || target.ddl.ddl_is_transactional()) return;
  if (!change->is_shown) return drop_if_exists(target, swap_table(member));

  if (target.connection->table_exists(
          swap_table(member))) {  // the statement committed, and then failed
    std::vector<TableRename> renames;
    add_swap(member, renames);
    target.ddl.rename_together(renames);
  }
  const TableName spent = beside(member, "spent");
  if (target.connection->table_exists(original_table(member))) {
    refill_original(target, member, *change);
    fault_point("swap-before-return");
    target.ddl.rename_together({{member.target, spent}, {original_table(member), member.target}});
    fault_point("swap-after-return");
  }
  drop_if_exists(target, spent);
  member.pending_change.reset();
  target.control.save_member(set_name, member);
}

void finish_swaps(LockedSet& set) {
  for (Member& member : set.members) finish_swap(set.target, set.name(), member);
}

}  // namespace synchpoint::apply
