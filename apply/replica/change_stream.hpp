#pragma once

#include "apply/read/change.hpp"
#include "apply/write/change_writer.hpp"

namespace synchpoint::apply {

// The changes of several members in their common order. A copy goes on from the same place by
// itself.
class ChangeStream {
 public:
  // They must outlive it.
  explicit ChangeStream(const std::vector<const MemberChanges*>& members);

  bool ended() const { return cursors_.empty(); }
  // Of the next change: the index of its member, and its position.
  size_t member() const { return cursors_.front().member; }
  Position position() const { return {cursors_.front().order.first}; }
  Change current() const { return cursors_.front().change(); }
  void advance();

 private:
  struct Cursor {
    const MemberChanges* changes;
    size_t member;
    SharedBatch batch;
    size_t batch_number = 0;
    size_t row = 0;
    std::pair<int64_t, int64_t> order;

    Change change() const { return {(*batch)[row], changes->member->mapping.size()}; }
    bool operator>(const Cursor& other) const { return order > other.order; }
  };

  void take_back();

  std::vector<Cursor> cursors_;  // a heap, with the next change first
};

// As many changes as are judged and written at once, by their number and their size.
constexpr size_t kChangesAtOnce = 10'000;
constexpr size_t kBytesAtOnce = size_t{8} << 20;

}  // namespace synchpoint::apply
