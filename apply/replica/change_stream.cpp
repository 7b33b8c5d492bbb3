#include "apply/replica/change_stream.hpp"

#include <algorithm>

namespace synchpoint::apply {

ChangeStream::ChangeStream(const std::vector<const MemberChanges*>& members) {
  for (size_t index = 0; index < members.size(); ++index) {
    cursors_.push_back({members[index], index, members[index]->changes.batch(0)});
    take_back();
  }
}

// Puts the last cursor into the heap, unless it has ended.
void ChangeStream::take_back() {
  Cursor& cursor = cursors_.back();
  if (!cursor.batch) return cursors_.pop_back();
  cursor.order = cursor.change().order();
  std::push_heap(cursors_.begin(), cursors_.end(), std::greater());
}

void ChangeStream::advance() {
  std::pop_heap(cursors_.begin(), cursors_.end(), std::greater());
  Cursor& cursor = cursors_.back();
  if (++cursor.row == cursor.batch->size()) {
    cursor.batch = cursor.changes->changes.batch(++cursor.batch_number);
    cursor.row = 0;
  }
  take_back();
}

}  // namespace synchpoint::apply
