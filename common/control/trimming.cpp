#include "common/control/trimming.hpp"

#include <fmt/core.h>

#include "common/stop.hpp"

namespace synchpoint {
namespace {

constexpr int64_t kSlice = 5000;

}  // namespace

void trim_journal(const ControlTables& control, const Journal& journal, Timestamp cutoff,
                  std::string_view condition) {
  const std::string next_row = fmt::format(
      "SELECT {1}, {2} FROM {{{0}}} WHERE {1} = (SELECT min({1}) FROM {{{0}}} WHERE {1} >= ?)",
      journal.table, journal.serial, journal.time);
  const std::string slice =
      fmt::format("DELETE FROM {{{0}}} WHERE {1} >= ? AND {1} < ? AND {2} < ? AND {3}",
                  journal.table, journal.serial, journal.time, condition);
  for (int64_t from = 0; !stop_requested();) {
    const RowBatch next = control.query(next_row, {from});
    if (next.empty()) return;
    Fields fields(next[0]);
    const int64_t first = fields.integer();
    if (fields.time() >= cutoff) return;
    from = first + kSlice;
    control.execute(slice, {first, from, cutoff});
  }
}

}  // namespace synchpoint
