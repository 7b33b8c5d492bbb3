#include "apply/write/change_writer.hpp"

#include "apply/write/copy_methods.hpp"

namespace synchpoint::apply {
namespace {

using Members = std::span<const MemberChanges* const>;

std::optional<int64_t> net_effects(Target& target, Members members, const WriteOptions& options) {
  return attempt(target.store(), [&]() -> std::optional<int64_t> {
    int64_t reworked = 0;
    for (const MemberChanges* each : members) {
      TableWriter writer(target, *each, options.detail);
      const auto more = apply_net_effect(writer, each->changes);
      if (!more) return std::nullopt;
      writer.finish();
      reworked += *more;
    }
    return reworked;
  });
}

int64_t replacements(Target& target, Members members, const WriteOptions& options) {
  int64_t reworked = 0;
  for (const MemberChanges* each : members) {
    TableWriter writer(target, *each, options.detail);
    reworked += apply_by_replacement(target, writer, each->changes);
    writer.finish();
  }
  return reworked;
}

// Source order can itself break a unique index that the source defers and the target cannot.
int64_t in_order_or_replaced(Target& target, Members members, const WriteOptions& options) {
  const auto reworked = attempt(
      target.store(), [&] { return std::optional(apply_in_order(target, members, options)); });
  if (reworked) return *reworked;
  if (members.size() == 1) return replacements(target, members, options);
  int64_t singly = 0;
  for (const auto& each : members) singly += in_order_or_replaced(target, {&each, 1}, options);
  return singly;
}

int64_t in_order_under_keys(Target& target, Members members, const WriteOptions& options) {
  const auto reworked = attempt(
      target.store(), [&] { return std::optional(apply_in_order(target, members, options)); },
      Fault::ForeignKeyViolation);
  if (reworked) return *reworked;
  WriteOptions patient = options;
  patient.postpones_updates = true;
  return apply_in_order(target, members, patient);
}

// For members that nothing at the target ties to each other.
int64_t apply_independently(Target& target, Members members, const WriteOptions& options) {
  if (const auto reworked = net_effects(target, members, options)) return *reworked;
  if (members.size() > 1) {
    int64_t reworked = 0;
    for (const auto& each : members) reworked += apply_independently(target, {&each, 1}, options);
    return reworked;
  }
  // Only a replay can carry along the values that the target alone has, when a key moves.
  const BoundMember& member = *members.front()->member;
  const bool replay =
      (!member.extra_columns.empty() || member.may_lack_values) && !member.by_whole_row;
  return (replay ? in_order_or_replaced : replacements)(target, members, options);
}

// Where no attempt can be undone, each member gets the one way that is the least likely to fail.
int64_t apply_without_attempts(Target& target, Members members, const WriteOptions& options) {
  std::vector<const MemberChanges*> ordered;
  std::vector<const MemberChanges*> replaced;
  for (const MemberChanges* each : members) {
    const BoundMember& member = *each->member;
    const bool keys_may_collide =
        member.by_whole_row && !options.foreign_keys.tie(member.table.name);
    (keys_may_collide ? replaced : ordered).push_back(each);
  }
  const int64_t reworked = replacements(target, replaced, options);
  return reworked + apply_in_order(target, ordered, options);
}

class CopyWriter final : public ChangeWriter {
 public:
  int64_t apply(Target& target, Members members, const WriteOptions& options) const override {
    if (!target.connection->dialect().has_savepoints())
      return apply_without_attempts(target, members, options);
    std::vector<const MemberChanges*> ordered;
    std::vector<const MemberChanges*> independent;
    bool any_tied = false;
    for (const MemberChanges* each : members) {
      const TableShape& table = each->member->table;
      const bool tied = options.foreign_keys.tie(table.name) || each->member->doubts_its_key();
      const bool watched = target.session.fires_triggers(table);
      (tied || watched || options.in_source_order ? ordered : independent).push_back(each);
      any_tied = any_tied || tied;
    }
    int64_t reworked = 0;
    if (!independent.empty()) reworked += apply_independently(target, independent, options);
    if (!ordered.empty())
      reworked += (any_tied ? in_order_under_keys : in_order_or_replaced)(target, ordered, options);
    return reworked;
  }
};

}  // namespace

const ChangeWriter& copy_writer() {
  static const CopyWriter kWriter;
  return kWriter;
}

}  // namespace synchpoint::apply
