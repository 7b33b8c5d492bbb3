#include "apply/write/change_writer.hpp"

#include "apply/store/ccd_progress.hpp"
#include "apply/write/net_effect.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kCondensedBytes = size_t{64} << 20;

class AppendingWriter final : public ChangeWriter {
 public:
  int64_t apply(Target& target, std::span<const MemberChanges* const> members,
                const WriteOptions& options) const override {
    for (const MemberChanges* each : members) {
      TableWriter writer(target, *each->member, options.detail);
      const size_t width = each->member->columns.size();
      for (size_t index = 0; const SharedBatch batch = each->changes.batch(index); ++index) {
        writer.insert(map_to(*batch, [width](Row row) { return Change(row, width).values(); }));
      }
    }
    return 0;
  }
};

// Writes one member's changes, as much of them at a time as memory holds.
class Condenser {
 public:
  Condenser(Target& target, const BoundMember& member, ErrorDetail detail)
      : target_(target),
        member_(member),
        writer_(target, member, detail),
        net_(member.key_width, false) {}

  void write(const Spool& changes) {
    for (size_t index = 0; const SharedBatch batch = changes.batch(index); ++index) {
      bytes_ += held_.emplace_back(batch)->memory();
      for (const Row row : *batch) take(Change(row, member_.columns.size()));
      if (bytes_ + net_.memory() < kCondensedBytes) continue;
      flush();
      held_.clear();
      bytes_ = 0;
    }
    flush();
    writer_.finish();
  }

 private:
  void take(const Change& change) {
    if (change.operation() != Operation::Truncate) return net_.add(change);
    flush();
    writer_.stamp_all(change.old_identity());
    // Readers have rows that it never had, and so cannot mark.
    if (!member_.definition.kind->starts_full())
      raise_ccd_floor(target_.store(), member_.definition, Position{change.order().first});
  }

  void flush() {
    NetEffect::Result rows = net_.result();
    rows.deleted.insert(rows.deleted.end(), rows.fleeting.begin(), rows.fleeting.end());
    rows.updated.insert(rows.updated.end(), rows.inserted.begin(), rows.inserted.end());
    for (auto* each : {&rows.deleted, &rows.updated}) sort_by_key(*each, member_.key());
    // A row that is there keeps its last values. Behind a blind filter, one that is not may never
    // have belonged.
    const size_t stamped = member_.key_width + member_.stamp_width;
    const bool all_found =
        writer_.update(rows.deleted, stamped) == static_cast<int64_t>(rows.deleted.size());
    if (!all_found && !(member_.filter_is_blind && member_.definition.kind->starts_full()))
      writer_.upsert(rows.deleted, stamped);
    writer_.upsert(rows.updated, member_.columns.size());
    net_ = NetEffect(member_.key_width, false);
  }

  Target& target_;
  const BoundMember& member_;
  TableWriter writer_;
  NetEffect net_;
  std::vector<SharedBatch> held_;
  size_t bytes_ = 0;
};

class CondensedWriter final : public ChangeWriter {
 public:
  int64_t apply(Target& target, std::span<const MemberChanges* const> members,
                const WriteOptions& options) const override {
    for (const MemberChanges* each : members)
      Condenser(target, *each->member, options.detail).write(each->changes);
    return 0;
  }
};

}  // namespace

const ChangeWriter& appending_writer() {
  static const AppendingWriter kWriter;
  return kWriter;
}

const ChangeWriter& condensed_writer() {
  static const CondensedWriter kWriter;
  return kWriter;
}

}  // namespace synchpoint::apply
