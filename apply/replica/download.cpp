#include "apply/replica/download.hpp"

#include "apply/replica/change_stream.hpp"
#include "apply/replica/replica_writer.hpp"
#include "apply/replica/unsettled.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

// What some changes do to one key.
struct Course {
  Image latest;
  std::optional<Digest> expected;  // before the changes that follow the replica's own last one
  size_t first_edit = 0;           // of those
  bool is_written = false;
};

// Gathers the changes by key, and writes them as memory fills.
class KeyedWriter {
 public:
  KeyedWriter(ReplicaLink& link, LockedSet& set)
      : link_(link),
        set_(set),
        reader_(set.reader()),
        origin_(reader_.origin()),
        writer_(set.target) {}

  void add(ReplicaTable& table, const Change& change) {
    if (change.operation() == Operation::Truncate) return truncated_.push_back(&table.bound());
    truncate();
    const Edit edit = table.edit_of_master(change);
    const bool is_echo = change.provenance()[0] == origin_;
    if (edit.moves_key()) note(edit.before, edit.before.absent(), is_echo);
    note(edit.moves_key() ? edit.after.absent() : edit.before, edit.after, is_echo);
    if (!is_echo) edits_.push_back(edit);
    bytes_ += edit.before.memory() + edit.after.memory();
    if (std::max(courses_.size(), edits_.size()) >= kChangesAtOnce || bytes_ >= kBytesAtOnce)
      flush();
  }

  void finish() {
    truncate();
    flush();
  }

 private:
  void note(const Image& before, const Image& after, bool is_echo) {
    Course& course = courses_.try_emplace(before.key(), Course{after}).first->second;
    course.latest = after;
    if (is_echo) course.expected.reset();
    if (is_echo || course.expected) return;
    course.expected = before.digest();
    course.first_edit = edits_.size();
  }

  // One TRUNCATE gives a row for each of its tables. The replica's pending changes to them are in
  // its CD tables, and are judged in their turn.
  void truncate() {
    if (truncated_.empty()) return;
    flush();
    set_.trail.rows.deleted += ForeignKeys(set_.target.session.enforced_foreign_keys())
                                   .empty_tables(set_.target, std::exchange(truncated_, {}));
  }

  Edits edits_to_replay() const {
    Edits replayed;
    for (size_t index = 0; index < edits_.size(); ++index) {
      const Edit& edit = edits_[index];
      const auto is_due = [&](const Image& key) {
        const Course& course = courses_.at(key.key());
        return course.is_written && index >= course.first_edit;
      };
      if (!is_due(edit.before) && !is_due(edit.after)) continue;
      replayed.push_back({is_due(edit.before) ? edit.before : edit.after.absent(),
                          is_due(edit.after) ? edit.after : edit.before.absent()});
    }
    return replayed;
  }

  void flush() {
    const Found found = find_rows(map_to(courses_, [](auto& entry) { return entry.second.latest; }),
                                  &ReplicaTable::replica, Locking::ForUpdate);
    Images unsettled;
    for (auto& [key, course] : courses_) {
      const Digest now = found.under(course.latest).digest();
      course.is_written = course.expected == now;
      if (!course.is_written && now != course.latest.digest()) unsettled.push_back(course.latest);
    }
    const Edits edits = edits_to_replay();
    const bool in_order = set_.row.commit_count || writer_.is_tied(edits) ||
                          need_order(edits, &ReplicaTable::replica);
    if (!edits.empty() && (!in_order || !writer_.try_in_order(edits))) {
      for (const Edit& refused : writer_.write_what_fits(net_effect(edits)))
        unsettled.push_back(refused.after);
    }
    for (const Edit& edit : edits) count_edit(edit, set_.trail.rows);
    mark(unsettled);
    courses_.clear();
    edits_.clear();
    bytes_ = 0;
  }

  // This commits before the block does, so a crash leaves at most a mark too many.
  void mark(const Images& keys) const {
    if (keys.empty()) return;
    Connection& master = *link_.master.connection;
    const UnsettledRows rows(master, reader_);
    Transaction transaction(master);
    const Doubts known = rows.find(map_to(keys, &Image::key));
    std::vector<UnsettledRows::Entry> entries;
    for (const Image& key : keys) {
      if (!known.contains(key.key())) entries.push_back(UnsettledRows::entry_for(key, {}));
    }
    rows.insert(entries);
    transaction.commit();
  }

  ReplicaLink& link_;
  LockedSet& set_;
  Reader reader_;
  std::string origin_;
  ReplicaWriter writer_;
  std::unordered_map<Digest, Course> courses_;
  Edits edits_;  // of other writers, in their order
  size_t bytes_ = 0;
  std::vector<const BoundMember*> truncated_;
};

}  // namespace

std::optional<Wait> Download::bind(Source& master, SourceState& state,
                                   const std::vector<MemberChanges>& changes) {
  for (const MemberChanges& each : changes) {
    const Member& member = each.member->definition;
    if (!member.kind->uploads()) continue;
    auto table = link_.bind(master, set_, state, member);
    if (!table) return await_master(member);
    if (table->bound().column_names() != each.member->column_names()) {
      link_.forget(member);
      throw TryLater("{} was altered just now", to_string(member.target));
    }
    tables_[&each] = std::move(table);
  }
  return std::nullopt;
}

int64_t Download::apply(Target& /*target*/, std::span<const MemberChanges* const> members,
                        const WriteOptions& /*options*/) const {
  const auto tables =
      map_to(members, [this](const MemberChanges* each) { return tables_.at(each).get(); });
  KeyedWriter writer(link_, set_);
  for (ChangeStream stream({members.begin(), members.end()}); !stream.ended(); stream.advance())
    writer.add(*tables[stream.member()], stream.current());
  writer.finish();
  return 0;
}

}  // namespace synchpoint::apply
