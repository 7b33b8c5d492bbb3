#pragma once

#include "apply/replica/edit_writer.hpp"
#include "apply/write/foreign_keys.hpp"

namespace synchpoint::apply {

// Writes the master's rows at the replica, within the caller's transaction. The replica's own rows
// may stand in their way, by a unique index or a foreign key. Other errors are MemberErrors.
class ReplicaWriter {
 public:
  explicit ReplicaWriter(Target& target)
      : target_(target), foreign_keys_(target.session.enforced_foreign_keys()) {}

  bool is_tied(const Edits& edits) const;

  // All, or else none.
  bool try_in_order(const Edits& edits);
  // Takes one edit for each key. Returns those that do not fit.
  Edits write_what_fits(Edits net);

  // Why the last one did not.
  const std::string& obstacle() const { return obstacle_; }

 private:
  bool attempt(const std::function<void()>& write);
  void replace(const Edits& net);
  void write_or_halve(std::span<const Edit> net, bool is_tied, Edits& refused);

  Target& target_;
  ForeignKeys foreign_keys_;
  std::string obstacle_;
};

}  // namespace synchpoint::apply
