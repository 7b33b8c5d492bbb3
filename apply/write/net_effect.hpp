#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "apply/mapping/bound_member.hpp"
#include "apply/ports/target_rows.hpp"
#include "apply/read/change.hpp"

namespace synchpoint::apply {

// What a run of changes comes to for each row. It holds views, so their batches must outlive it.
class NetEffect {
 public:
  struct Result {
    std::vector<Row> deleted;   // were there, and are gone
    std::vector<Row> updated;   // were there, and still are
    std::vector<Row> inserted;  // are new
    std::vector<Row> fleeting;  // came and went; only those with a key
  };

  // Rows are told apart by their first `identity_width` values. If those are the `whole_row`, equal
  // rows are counted. Only the rows whose hash falls in `part` of `parts` are taken.
  NetEffect(size_t identity_width, bool whole_row, size_t part = 0, size_t parts = 1)
      : identity_width_(identity_width), whole_row_(whole_row), part_(part), parts_(parts) {}

  // For a member's changes, which may have marks in the place of unchanged values.
  explicit NetEffect(const BoundMember& member, size_t part = 0, size_t parts = 1)
      : NetEffect(member.identity_width(), member.by_whole_row, part, parts) {
    if (member.may_lack_values) marked_width_ = member.columns.size();
  }

  static size_t part_of(Row row, size_t identity_width, size_t parts);

  void add(const Change& change);

  // Whether the table was emptied before the rest.
  bool truncated() const { return truncated_; }
  bool only_inserts() const { return only_inserts_; }
  bool moved_a_key() const { return moved_a_key_; }
  // A row has marks, and is not the one that the target has under its key.
  bool displaces_marks() const { return displaces_marks_; }
  size_t memory() const;
  Result result() const;

 private:
  struct Entry {
    Row row;  // its latest values
    uint32_t hash;
    int32_t copies;  // by key, 1 if it is there now; by whole row, how many more there are
    bool existed;
  };

  // The slot that has the row's entry, or else the free one for it.
  uint32_t& slot_for(Row row, uint32_t hash);
  void add_marked(const Change& change);
  void note(Row row, bool existed, int32_t step);
  void grow();

  size_t identity_width_;
  bool whole_row_;
  size_t part_;
  size_t parts_;
  size_t marked_width_ = 0;  // of the values, if they may have marks
  std::unordered_map<size_t, std::unique_ptr<RowBatch>> merged_;  // rows made of two, by entry
  size_t merged_bytes_ = 0;
  bool displaces_marks_ = false;
  bool truncated_ = false;
  bool only_inserts_ = true;
  bool moved_a_key_ = false;
  std::vector<Entry> entries_;   // in the order of their first change
  std::vector<uint32_t> slots_;  // open addressing; an index of entries_ plus one, or 0
};

constexpr size_t kNetBytes = size_t{64} << 20;

// A row's changes may lie anywhere among more than memory holds, so the keys are taken part by
// part.
struct KeyPart {
  size_t number;
  size_t count;
  std::vector<RowBatch> changes;
};
void for_each_part(const BoundMember& member, const Spool& changes,
                   const std::function<void(const KeyPart&)>& visit);

// Puts rows, which begin with the key, in about the order of the target's index. The target then
// visits each page once, and not once for each row.
void sort_by_key(std::vector<Row>& rows, WrittenColumns key);

}  // namespace synchpoint::apply
