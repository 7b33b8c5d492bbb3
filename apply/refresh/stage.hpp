#pragma once

#include "apply/mapping/bound_member.hpp"
#include "apply/set/locked_set.hpp"
#include "apply/store/load_parts.hpp"

namespace synchpoint::apply {

// The tables of ours in which one member's refreshed rows wait. They need not exist.
class Stage {
 public:
  Stage(Target& target, std::string set_name, MemberId member)
      : target_(&target), set_name_(std::move(set_name)), member_(std::move(member)) {}
  Stage(const LockedSet& set, const Member& member) : Stage(set.target, set.name(), member.id()) {}

  TableName rows() const { return table(""); }
  // Beside a stage of differences: the keys to delete.
  TableName gone() const { return table("_gone"); }
  // The name of a helper table: the stage's name and `suffix`.
  TableName table(std::string_view suffix) const;
  // One that exists for a moment, to learn how the engine takes some declarations.
  TableName scratch() const { return table("_types"); }

  // Its rows of ibmsnap_load_parts. A helper thread passes its own connection.
  LoadParts parts() const { return parts(target_->store()); }
  LoadParts parts(Connection& target) const { return {target, set_name_, member_}; }

  bool exists() const;
  // An empty table with the member's columns, or with its key, and none of its constraints.
  void create_rows(const BoundMember& bound) const { create(rows(), bound, bound.column_names()); }
  void create_gone(const BoundMember& bound) const { create(gone(), bound, bound.key_names()); }
  // All its tables, and the record of its parts.
  void drop() const;

  // The statement that adds its rows to the member's table; those of a history perhaps at another
  // position.
  std::string move_into(const BoundMember& bound, std::optional<Position> position = {}) const;
  // What that selects from the stage, called s.
  static Strings values_of(const BoundMember& bound, std::optional<Position> position);
  // A condition on the member's table: the stage has a row with the same key.
  std::string has_key_of(const BoundMember& bound) const;

 private:
  void create(const TableName& name, const BoundMember& bound, const Strings& columns) const;

  Target* target_;
  std::string set_name_;
  MemberId member_;
};

// Drops those that are of no further use.
void drop_spent_stages(const LockedSet& set);

// Runs a step in which the target may find fault with a stage's rows.
template <typename Step>
auto refusing_rows(const BoundMember& bound, Step step) {
  return blaming_member(step, [&](const DatabaseError& error) {
    return MemberError(
        bound.definition.target,
        fmt::format("it refuses its refreshed rows: {}. Mend its definition or the source's "
                    "rows, then run 'synchpoint-apply refresh'.",
                    error.what()),
        error.fault(), error.sqlstate());
  });
}

}  // namespace synchpoint::apply
