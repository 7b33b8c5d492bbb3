#include "apply/write/version_writer.hpp"

#include "apply/write/net_effect.hpp"
#include "common/base/fault_point.hpp"

namespace synchpoint::apply {
namespace {

// A change takes a row out before it puts one in.
RowVersion removal_by(ChangeOrder order) { return {{order.first}, 2 * order.second}; }
RowVersion arrival_by(ChangeOrder order) { return {{order.first}, 2 * order.second + 1}; }

// Nothing is netted across transactions: a block that is written again may end elsewhere, and must
// then still outweigh each row that the first attempt has left.
class MemberVersions {
 public:
  MemberVersions(Target& target, const BoundMember& member, uint64_t lineage)
      : target_(target),
        member_(member),
        writer_(target, member, ErrorDetail::Batch),
        sink_(target.versions->open(member.table, member.columns, lineage)) {}

  void write(const Spool& changes) {
    if (member_.shares_keys_briefly) {
      write_transactions(changes);
    } else {
      for_each_change(changes, width(), [this](const Change& change) { write(change); });
    }
    sink_->finish();
    fault_point("apply-rows");
  }

 private:
  size_t width() const { return member_.columns.size(); }

  // Old versions do no harm, unless a successor has truncated or refreshed the table since.
  VersionSink& sink() {
    constexpr size_t kRowsBetweenChecks = 10'000;
    if (written_++ % kRowsBetweenChecks == 0) target_.require_set_lock();
    return *sink_;
  }

  void put(Row row, ChangeOrder order) {
    sink().put(writer_.converted(row, width()), arrival_by(order));
  }
  void remove(Row row, ChangeOrder order) {
    sink().remove(writer_.converted(row, member_.identity_width()), removal_by(order));
  }
  void truncate() {
    target_.require_set_lock();
    sink_->truncate();
  }

  void write(const Change& change) {
    const ChangeOrder order = change.order();
    const Operation operation = change.operation();
    if (member_.definition.kind->appends()) return put(change.values(), order);
    if (operation == Operation::Truncate) return truncate();
    if (operation == Operation::Delete) return remove(change.values(), order);
    if (operation == Operation::Update &&
        !same_fields(change.values(), change.old_identity(), member_.identity_width())) {
      remove(change.old_identity(), order);
    } else if (operation == Operation::Update && member_.key_width == 0) {
      return;
    }
    put(change.values(), order);
  }

  // Two rows may have one key until the commit, so only what a transaction comes to is written.
  void write_transactions(const Spool& changes) {
    ChangeOrder truncation;
    for_each_change(changes, width(), [&truncation](const Change& change) {
      if (change.operation() == Operation::Truncate) truncation = change.order();
    });
    if (truncation != ChangeOrder()) truncate();
    for_each_part(member_, changes, [&](const KeyPart& part) {
      NetEffect net(member_, part.number, part.count);
      int64_t position = 0;
      const auto commit = [&] {
        const NetEffect::Result rows =
            std::exchange(net, NetEffect(member_, part.number, part.count)).result();
        for (const Row row : rows.deleted) remove(row, {position, 0});
        for (const Row row : rows.inserted) put(row, {position, 0});
      };
      for (const RowBatch& batch : part.changes) {
        for (const Row row : batch) {
          const Change change(row, width());
          if (change.order() <= truncation) continue;
          if (change.order().first != position) commit();
          position = change.order().first;
          net.add(change);
        }
      }
      commit();
    });
  }

  Target& target_;
  const BoundMember& member_;
  TableWriter writer_;
  std::unique_ptr<VersionSink> sink_;
  size_t written_ = 0;
};

}  // namespace

int64_t VersionWriter::apply(Target& target, std::span<const MemberChanges* const> members,
                             const WriteOptions& /*options*/) const {
  for (const MemberChanges* each : members) {
    const BoundMember& member = *each->member;
    const auto write = [&] { MemberVersions(target, member, lineage_).write(each->changes); };
    blaming_member(write, [&member](const DatabaseError& error) {
      return MemberError(
          member.table.name,
          fmt::format("{}. Mend the target's definition or rights, and run again.", error.what()),
          error.fault(), error.sqlstate());
    });
  }
  return 0;
}

}  // namespace synchpoint::apply
