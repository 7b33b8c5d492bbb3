#include "apply/write/key_order.hpp"

#include <algorithm>
#include <array>
#include <charconv>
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

}  // namespace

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
