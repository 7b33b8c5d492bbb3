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

class Download {
 public:
  explicit Download(SetInHand& hand)
      : hand_(hand),
        reader_(hand.target.reader(hand.set)),
        origin_(reader_.origin()),
        writer_(hand.target) {}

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
    TargetEngine& engine = *hand_.target.engine;
    hand_.trail.rows.deleted += ForeignKeys(engine.enforced_foreign_keys())
                                    .empty_tables(engine, std::exchange(truncated_, {}));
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
    const bool in_order = hand_.set.commit_count || writer_.is_tied(edits) ||
                          need_order(edits, &ReplicaTable::replica);
    if (!edits.empty() && (!in_order || !writer_.try_in_order(edits))) {
      for (const Edit& refused : writer_.write_what_fits(net_effect(edits)))
        unsettled.push_back(refused.after);
    }
    for (const Edit& edit : edits) count_edit(edit, hand_.trail.rows);
    mark(unsettled);
    courses_.clear();
    edits_.clear();
    bytes_ = 0;
  }

  // This commits before the block does, so a crash leaves at most a mark too many.
  void mark(const Images& keys) const {
    if (keys.empty()) return;
    Connection& master = *hand_.link->master.connection;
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

  SetInHand& hand_;
  Reader reader_;
  std::string origin_;
  ReplicaWriter writer_;
  std::unordered_map<Digest, Course> courses_;
  Edits edits_;  // of other writers, in their order
  size_t bytes_ = 0;
  std::vector<const BoundMember*> truncated_;
};

}  // namespace

void download(SetInHand& hand, Survey& survey, const std::vector<MemberChanges>& changes) {
  std::vector<const MemberChanges*> members;
  std::vector<std::shared_ptr<ReplicaTable>> tables;
  for (const MemberChanges& each : changes) {
    const Member& member = each.member->definition;
    if (!member.form.is_replica()) continue;
    auto table = hand.link->bind(hand, survey, member);
    if (table->bound().column_names() != each.member->column_names()) {
      hand.link->forget(member);
      throw TryLater("{} was altered just now", to_string(member.target));
    }
    members.push_back(&each);
    tables.push_back(std::move(table));
  }
  if (members.empty()) return;
  Download download(hand);
  for (ChangeStream stream(members); !stream.ended(); stream.advance())
    download.add(*tables[stream.member()], stream.current());
  download.finish();
}

}  // namespace synchpoint::apply
