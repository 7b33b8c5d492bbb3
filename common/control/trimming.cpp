#include "common/control/trimming.hpp"

#include <fmt/core.h>

#include "common/base/stop.hpp"

namespace synchpoint {
namespace {

constexpr int64_t kSlice = 5000;

}  // namespace

void trim_journal(const ControlTables& control, const Journal& journal, Timestamp cutoff,
                  std::string_view condition) {
  const auto rows_from = [&](int64_t serial, int64_t count) {
    return control.query(
        fmt::format("SELECT {1}, {2} FROM {{{0}}} WHERE {1} >= ? ORDER BY {1} LIMIT {3}",
                    journal.table, journal.serial, journal.time, count),
        {serial});
  };
  const std::string delete_slice =
      fmt::format("DELETE FROM {{{0}}} WHERE {1} >= ? AND {1} < ? AND {2} < ? AND {3}",
                  journal.table, journal.serial, journal.time, condition);
  for (int64_t from = 0; !stop_requested();) {
    const RowBatch first = rows_from(from, 1);
    if (first.empty() || Fields(first[0].from(1)).time() >= cutoff) return;
    const RowBatch slice = rows_from(from, kSlice);
    if (slice.empty()) return;
    const int64_t end = Fields(slice[slice.size() - 1]).integer() + 1;
    control.execute(delete_slice, {std::exchange(from, end), end, cutoff});
  }
}

}  // namespace synchpoint
