#include "apply/write/net_effect.hpp"

#include "common/base/error.hpp"

namespace synchpoint::apply {

size_t NetEffect::part_of(Row row, size_t identity_width, size_t parts) {
  return (hash_bytes(row.bytes(identity_width)) >> 32) % parts;
}

void NetEffect::add(const Change& change) {
  only_inserts_ = only_inserts_ && change.operation() == Operation::Insert;
  switch (change.operation()) {
    case Operation::Insert: return note(change.values(), false, +1);
    case Operation::Delete: return note(change.values(), true, -1);
    case Operation::Update:
      if (!same_fields(change.values(), change.old_identity(), identity_width_)) {
        moved_a_key_ = moved_a_key_ || !whole_row_;
        note(change.old_identity(), true, -1);
        note(change.values(), false, +1);
      } else if (!whole_row_) {
        note(change.values(), true, +1);
      }
      return;
    case Operation::Truncate:
      entries_.clear();
      slots_.clear();
      truncated_ = true;
      return;
  }
  throw Failure("a CD row has the unknown operation '{}'", static_cast<char>(change.operation()));
}

void NetEffect::note(Row row, bool existed, int32_t step) {
  if (parts_ > 1 && part_of(row, identity_width_, parts_) != part_) return;
  if (entries_.size() * 2 >= slots_.size()) grow();
  const auto hash = static_cast<uint32_t>(hash_bytes(row.bytes(identity_width_)));
  const size_t mask = slots_.size() - 1;
  size_t slot = hash & mask;
  for (; slots_[slot] != 0; slot = (slot + 1) & mask) {
    Entry& entry = entries_[slots_[slot] - 1];
    if (entry.hash != hash || !same_fields(entry.row, row, identity_width_)) continue;
    entry.row = row;
    entry.copies = whole_row_ ? entry.copies + step : step;
    return;
  }
  entries_.push_back({row, hash, step, existed});
  slots_[slot] = static_cast<uint32_t>(entries_.size());
}

void NetEffect::grow() {
  slots_.assign(std::max<size_t>(slots_.size() * 2, 64), 0);
  const size_t mask = slots_.size() - 1;
  for (size_t index = 0; index < entries_.size(); ++index) {
    size_t slot = entries_[index].hash & mask;
    while (slots_[slot] != 0) slot = (slot + 1) & mask;
    slots_[slot] = static_cast<uint32_t>(index + 1);
  }
}

size_t NetEffect::memory() const {
  return entries_.capacity() * sizeof(Entry) + entries_.size() * sizeof(Row) +
         slots_.size() * sizeof(uint32_t);
}

NetEffect::Result NetEffect::result() const {
  Result result;
  for (const Entry& entry : entries_) {
    if (whole_row_) {
      std::vector<Row>& rows = entry.copies > 0 ? result.inserted : result.deleted;
      rows.insert(rows.end(), std::abs(entry.copies), entry.row);
    } else if (entry.copies > 0) {
      (entry.existed ? result.updated : result.inserted).push_back(entry.row);
    } else {
      (entry.existed ? result.deleted : result.fleeting).push_back(entry.row);
    }
  }
  return result;
}

}  // namespace synchpoint::apply
