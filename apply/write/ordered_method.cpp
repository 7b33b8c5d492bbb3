#include <deque>
#include <list>
#include <map>
#include <set>

#include "apply/read/change.hpp"
#include "apply/write/copy_methods.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kLongestRunBytes = size_t{16} << 20;

// Updates that a foreign key refuses for now. SQLite records what a cascade does to the children
// before the parent's own update, and a source may have deferred its check.
class Postponed {
 public:
  // Writes the update now or later. `rows` name those that it touches.
  void write(Connection& target, const Strings& rows, std::function<int64_t()> update) {
    // It must not overtake an earlier change of its row.
    if (any_of(rows, [this](const std::string& row) { return rows_.contains(row); })) flush();
    if (!try_to_write(target, update)) {
      rows_.insert(rows.begin(), rows.end());
      return waiting_.push_back(std::move(update));
    }
    while (waiting_.remove_if([&](auto& earlier) { return try_to_write(target, earlier); }) > 0) {
    }
    if (waiting_.empty()) rows_.clear();
  }

  // Throws if the key still refuses one. Returns how many of all were reworked.
  int64_t flush() {
    for (const auto& update : std::exchange(waiting_, {})) reworked_ += update();
    rows_.clear();
    return reworked_;
  }

 private:
  bool try_to_write(Connection& target, const std::function<int64_t()>& update) {
    const auto reworked = attempt(target, update, Fault::ForeignKeyViolation);
    reworked_ += reworked.value_or(0);
    return reworked.has_value();
  }

  std::list<std::function<int64_t()>> waiting_;
  std::set<std::string> rows_;
  int64_t reworked_ = 0;
};

// The updates whose rows are deleted later, under the same key.
std::set<ChangeOrder> doomed_updates(const BoundMember& member, const Spool& changes) {
  std::set<ChangeOrder> doomed;
  std::map<std::string, std::vector<ChangeOrder>> by_row;
  const auto name_of = [&member](Row row) { return std::string(row.bytes(member.key_width)); };
  for_each_change(changes, member.columns.size(), [&](const Change& change) {
    if (change.operation() == Operation::Update) {
      if (!same_fields(change.values(), change.old_identity(), member.key_width))
        by_row.erase(name_of(change.old_identity()));
      by_row[name_of(change.values())].push_back(change.order());
    } else if (change.operation() == Operation::Delete) {
      if (const auto updates = by_row.extract(name_of(change.values())))
        doomed.insert(updates.mapped().begin(), updates.mapped().end());
    }
  });
  return doomed;
}

// Walks through one member's changes, and writes them.
class Replay {
 public:
  Replay(Target& target, const MemberChanges& changes, ErrorDetail detail)
      : member_(*changes.member), spool_(changes.changes), writer_(target, changes, detail) {
    turn_page();
  }

  bool ended() const { return batch_ == nullptr; }
  const ChangeOrder& order() const { return order_; }
  Operation operation() const { return current().operation(); }
  TableWriter& writer() { return writer_; }

  void advance() {
    if (++row_ < batch_->size()) {
      order_ = current().order();
    } else {
      turn_page();
    }
  }

  // Writes the next change. Inserts or deletes that follow it without a break, and before `limit`,
  // go in the same statement: rows of one source statement may refer to each other in any order.
  int64_t write_next(const ChangeOrder& limit) {
    const Change first = current();
    std::vector<SharedBatch> held{batch_};
    std::vector<Row> rows{first.values()};
    advance();
    if (first.operation() == Operation::Update) return update(first);
    for (size_t bytes = 0;
         !ended() && order_ < limit && operation() == first.operation() && bytes < kLongestRunBytes;
         advance()) {
      if (held.back() != batch_) bytes += held.emplace_back(batch_)->memory();
      rows.push_back(current().values());
    }
    return first.operation() == Operation::Insert ? insert(rows) : erase(rows);
  }

  // The same for an update.
  void write_next_when_allowed(Connection& target, Postponed& postponed) {
    postpones_ = true;
    const Change change = current();
    const auto name_of = [this](Row row) {
      return quote(member_.table.name).append(row.bytes(member_.identity_width()));
    };
    postponed.write(target, {name_of(change.values()), name_of(change.old_identity())},
                    [this, change, held = batch_] { return member_.unexpected(update(change)); });
    advance();
  }

 private:
  Change current() const { return {(*batch_)[row_], member_.columns.size()}; }

  void turn_page() {
    batch_ = spool_.batch(next_batch_++);
    row_ = 0;
    if (batch_) order_ = current().order();
  }

  int64_t erase(Rows rows) {
    return static_cast<int64_t>(rows.size()) -
           (member_.by_whole_row ? writer_.erase_matching(rows) : writer_.erase_keys(rows));
  }

  // A row that is there already is updated, unless it may be another with the same key.
  int64_t insert(Rows rows) {
    const bool may_be_present = !member_.by_whole_row && !member_.doubts_its_key();
    const int64_t present = !may_be_present                ? 0
                            : writer_.is_subject_to_veto() ? writer_.count_keys(rows)
                                                           : writer_.update(rows);
    if (present == 0) {
      writer_.insert(rows);
    } else if (present < static_cast<int64_t>(rows.size())) {
      for (const Row& row : rows) insert({&row, 1});
    } else if (writer_.is_subject_to_veto()) {
      writer_.update(rows);
    }
    return present;
  }

  // A row that is missing is inserted.
  int64_t update(const Change& change) {
    const Row values = change.values();
    const Row old = change.old_identity();
    if (member_.by_whole_row) {
      const int64_t missing = erase({&old, 1});
      writer_.insert({&values, 1});
      return missing;
    }
    const bool moves = !same_fields(values, old, member_.key_width);
    if ((moves ? writer_.move(old, values) : writer_.update({&values, 1})) > 0) return 0;
    if (writer_.is_subject_to_veto() && writer_.count_keys({&old, 1}) > 0) return 0;
    // A cascade at the target may have deleted it already, with its parent; or have moved it.
    if (!postpones_ || !is_doomed(change)) insert({&values, 1});
    return 1;
  }

  bool is_doomed(const Change& update) {
    if (!doomed_) doomed_ = doomed_updates(member_, spool_);
    return doomed_->contains(update.order());
  }

  const BoundMember& member_;
  const Spool& spool_;
  TableWriter writer_;
  SharedBatch batch_;
  size_t next_batch_ = 0;
  size_t row_ = 0;
  ChangeOrder order_;
  bool postpones_ = false;
  std::optional<std::set<ChangeOrder>> doomed_;  // once an update has missed its row
};

// One TRUNCATE gives a row for each of its tables.
void truncate_together(Target& target, const std::vector<Replay*>& waiting,
                       const ForeignKeys& foreign_keys) {
  std::vector<Replay*> truncated;
  for (Replay* replay : waiting) {
    if (replay->operation() != Operation::Truncate) break;
    truncated.push_back(replay);
  }
  foreign_keys.empty_tables(
      target, map_to(truncated, [](Replay* replay) { return &replay->writer().member(); }));
  for (Replay* replay : truncated) replay->advance();
}

}  // namespace

int64_t apply_in_order(Target& target, std::span<const MemberChanges* const> members,
                       const WriteOptions& options) {
  std::deque<Replay> replays;
  std::vector<Replay*> waiting;
  for (const MemberChanges* member : members) {
    waiting.push_back(&replays.emplace_back(target, *member, options.detail));
  }
  Postponed postponed;
  int64_t reworked = 0;
  while (std::erase_if(waiting, [](Replay* replay) { return replay->ended(); }), !waiting.empty()) {
    std::sort(waiting.begin(), waiting.end(),
              [](Replay* a, Replay* b) { return a->order() < b->order(); });
    if (options.postpones_updates && waiting.front()->operation() == Operation::Update) {
      waiting.front()->write_next_when_allowed(*target.connection, postponed);
      continue;
    }
    postponed.flush();
    if (waiting.front()->operation() == Operation::Truncate) {
      truncate_together(target, waiting, options.foreign_keys);
    } else {
      constexpr ChangeOrder kEnd{INT64_MAX, 0};
      // Two members of one source have the same order, so the first of a run is always taken.
      Replay& next = *waiting.front();
      reworked += next.writer().member().unexpected(
          next.write_next(waiting.size() > 1 ? waiting[1]->order() : kEnd));
    }
  }
  reworked += postponed.flush();
  for (Replay& replay : replays) replay.writer().finish();
  return reworked;
}

}  // namespace synchpoint::apply
