#pragma once

#include "apply/write/table_writer.hpp"

namespace synchpoint::apply {

// Whether an application may rightly write the table too.
inline bool has_other_writers(const BoundMember& member) {
  return member.definition.kind->uploads() || !member.extra_columns.empty();
}

// Keeps the values of the target's own columns, by key, while their rows are out of the table, and
// makes its other writers wait. Keeps nothing of a table without such columns, or without a key.
class ExtraValues {
 public:
  ExtraValues(Target& target, const BoundMember& member)
      : ExtraValues(target, member, member.key_names()) {}
  // By other columns than the member's key, which are unique in the rows that are kept.
  ExtraValues(Target& target, const BoundMember& member, Strings key);

  void keep(TableWriter& writer, Rows keys);
  void keep_all(const std::optional<std::string>& condition = {});
  // For a key on which the table has no index.
  void index();
  void restore();

 private:
  Target* target_;
  const BoundMember* member_;
  Strings key_;
  Strings extras_;
  Strings columns_;  // both
  std::string table_;
};

}  // namespace synchpoint::apply
