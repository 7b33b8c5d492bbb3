#include "apply/write/net_effect.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include "apply/read/unchanged_values.hpp"
#include "common/base/error.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

// Numbers that order as the start of a key does. Comparing them needs no look at the row.
using Rank = std::array<uint64_t, 3>;

Rank rank_of(Row row, WrittenColumns key) {
  Rank rank{};
  for (size_t column = 0; column < std::min(key.size(), rank.size()); ++column) {
    const std::string_view text = row[column].value_or("");
    if (key[column].column.type.kind == TypeKind::Integer) {
      int64_t number = 0;
      std::from_chars(text.data(), text.data() + text.size(), number);
      rank[column] = static_cast<uint64_t>(number) ^ uint64_t { 1 } << 63;
      continue;
    }
    // Text takes all the room that is left.
    const std::string_view start = text.substr(0, (rank.size() - column) * sizeof(uint64_t));
    for (size_t at = 0; at < start.size(); ++at) {
      rank[column + at / 8] |= uint64_t{static_cast<uint8_t>(start[at])} << (56 - at % 8 * 8);
    }
    break;
  }
  return rank;
}

// The changes that concern one part of the keys, copied so that the rest need not stay in memory.
std::vector<RowBatch> changes_of_part(const BoundMember& member, const Spool& changes, size_t part,
                                      size_t parts) {
  std::vector<RowBatch> kept;
  for (size_t index = 0; const SharedBatch batch = changes.batch(index); ++index) {
    RowBatch& copy = kept.emplace_back(batch->width());
    const auto in_part = [&](Row row) {
      return NetEffect::part_of(row, member.identity_width(), parts) == part;
    };
    for (const Row row : *batch) {
      const Change change(row, member.columns.size());
      if (change.operation() == Operation::Truncate || in_part(change.values()) ||
          (change.operation() == Operation::Update && in_part(change.old_identity()))) {
        copy.add_row(row);
      }
    }
    copy.shrink();
    throw_if_stop_overdue();
  }
  return kept;
}

}  // namespace

void for_each_part(const BoundMember& member, const Spool& changes,
                   const std::function<void(const KeyPart&)>& visit) {
  constexpr size_t kBytesPerEntry = 128;
  const Spool::Size size = changes.size();
  const size_t parts = (size.bytes + size.rows * kBytesPerEntry) * 2 / kNetBytes + 1;
  for (size_t part = 0; part < parts; ++part)
    visit({part, parts, changes_of_part(member, changes, part, parts)});
}

size_t NetEffect::part_of(Row row, size_t identity_width, size_t parts) {
  return (hash_bytes(row.bytes(identity_width)) >> 32) % parts;
}

void NetEffect::add(const Change& change) {
  only_inserts_ = only_inserts_ && change.operation() == Operation::Insert;
  if (marked_width_ > 0 && change.operation() != Operation::Delete &&
      first_mark(change.values(), marked_width_))
    return add_marked(change);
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

uint32_t& NetEffect::slot_for(Row row, uint32_t hash) {
  if (entries_.size() * 2 >= slots_.size()) grow();
  const size_t mask = slots_.size() - 1;
  size_t slot = hash & mask;
  for (; slots_[slot] != 0; slot = (slot + 1) & mask) {
    const Entry& entry = entries_[slots_[slot] - 1];
    if (entry.hash == hash && same_fields(entry.row, row, identity_width_)) break;
  }
  return slots_[slot];
}

// Takes the unchanged values from the row's earlier change, if there is one.
void NetEffect::add_marked(const Change& change) {
  const auto number_of = [this](Row row) {
    return slot_for(row, static_cast<uint32_t>(hash_bytes(row.bytes(identity_width_))));
  };
  const bool is_update = change.operation() == Operation::Update;
  const Row values = change.values();
  const bool moves = is_update && !same_fields(values, change.old_identity(), identity_width_);
  const uint32_t earlier = number_of(moves ? change.old_identity() : values);
  const bool continues = is_update && earlier != 0 && entries_[earlier - 1].copies > 0;

  auto merged = std::make_unique<RowBatch>(marked_width_);
  for (size_t column = 0; column < marked_width_; ++column) {
    const Field old = continues && is_unchanged(values[column]) ? entries_[earlier - 1].row[column]
                                                                : values[column];
    // A mark names its CD row, by whose key the value would be read again.
    merged->add(moves && is_unchanged(old) ? values[column] : old);
  }
  const Row row = (*merged)[0];
  if (first_mark(row, marked_width_) && (moves || (earlier != 0 && !continues)))
    displaces_marks_ = true;
  if (moves) {
    moved_a_key_ = true;
    note(change.old_identity(), true, -1);
  }
  note(row, is_update && !moves, +1);
  const uint32_t own = number_of(row);
  if (own == 0) return;  // it is another part's
  merged_bytes_ += merged->memory();
  if (const auto replaced = std::exchange(merged_[own], std::move(merged)))
    merged_bytes_ -= replaced->memory();
}

void NetEffect::note(Row row, bool existed, int32_t step) {
  if (parts_ > 1 && part_of(row, identity_width_, parts_) != part_) return;
  const auto hash = static_cast<uint32_t>(hash_bytes(row.bytes(identity_width_)));
  uint32_t& slot = slot_for(row, hash);
  if (slot == 0) {
    entries_.push_back({row, hash, step, existed});
    slot = static_cast<uint32_t>(entries_.size());
    return;
  }
  Entry& entry = entries_[slot - 1];
  entry.row = row;
  entry.copies = whole_row_ ? entry.copies + step : step;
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
         slots_.size() * sizeof(uint32_t) + merged_bytes_;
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

void sort_by_key(std::vector<Row>& rows, WrittenColumns key) {
  using Ranked = std::pair<Rank, Row>;
  std::vector<Ranked> ranked =
      map_to(rows, [key](Row row) { return Ranked(rank_of(row, key), row); });
  const auto by_rank = [](const Ranked& a, const Ranked& b) { return a.first < b.first; };
  if (std::is_sorted(ranked.begin(), ranked.end(), by_rank)) return;
  std::sort(ranked.begin(), ranked.end(), by_rank);
  rows = map_to(ranked, &Ranked::second);
}

}  // namespace synchpoint::apply
