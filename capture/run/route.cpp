#include "capture/run/route.hpp"

#include "common/base/ranges.hpp"

namespace synchpoint::capture {
namespace {

// The registration follows today's catalogue, while the log may be old: a column may appear under
// its former name, or be one that has since been retired.
const RegisteredColumn* find_column(const Registration& registration, const LogColumn& logged) {
  const RegisteredColumn* best = nullptr;
  int best_rank = 0;
  for (const RegisteredColumn& column : registration.columns) {
    if (column.cd_column && column.type.log_id != logged.type_id) continue;
    const int by_name = column.name == logged.name ? 2 : column.former_name == logged.name ? 1 : 0;
    const int rank = by_name == 0 ? 0 : by_name * 2 - (column.retired() ? 1 : 0);
    if (rank > 0 && rank >= best_rank) {
      best = &column;
      best_rank = rank;
    }
  }
  return best;
}

// Columns keep their order and new ones come last, so an old row may lack only the last ones.
bool fits_an_earlier_shape(const Registration& registration, const std::vector<int>& logged_ids,
                           bool has_unknown, bool in_any_order) {
  if (!in_any_order && std::adjacent_find(logged_ids.begin(), logged_ids.end(),
                                          std::greater_equal()) != logged_ids.end()) {
    return false;
  }
  return !any_of(registration.columns, [&](const RegisteredColumn& column) {
    if (!column.cd_column || column.retired() || contains(logged_ids, column.id)) return false;
    return has_unknown || any_of(logged_ids, [&column](int id) { return id > column.id; });
  });
}

}  // namespace

Route find_route(const Registration& registration, const LogTable& table, bool is_partition) {
  Route route;
  std::vector<int> index_of(registration.columns.size(), Route::kAbsent);
  std::vector<int> logged_ids;
  bool has_unknown = false;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const RegisteredColumn* column = find_column(registration, table.columns[index]);
    has_unknown = has_unknown || column == nullptr;
    if (column == nullptr) continue;
    index_of[column - registration.columns.data()] = static_cast<int>(index);
    logged_ids.push_back(column->id);
    route.exact = route.exact && column->name == table.columns[index].name && !column->retired();
  }
  for (size_t place = 0; place < registration.columns.size(); ++place) {
    const RegisteredColumn& column = registration.columns[place];
    const int index = index_of[place];
    if (column.cd_column) route.after.push_back(index);
    const bool has_old_value = index != Route::kAbsent && table.columns[index].in_identity;
    if (column.cd_column) route.after_ids.push_back(column.id);
    if (column.before_column) route.before.push_back(has_old_value ? index : Route::kAbsent);
    if (index == Route::kAbsent && column.initial_value && !column.retired())
      route.not_yet_added.push_back(static_cast<int>(place));
    if (column.retired()) {
      if (index != Route::kAbsent) route.retired.push_back(static_cast<int>(place));
    } else if (index == Route::kAbsent) {
      route.exact = route.exact && !column.cd_column;
    } else if (column.key_position > 0 && !table.columns[index].in_identity) {
      route.gives_old_key = false;
    }
  }
  if (!fits_an_earlier_shape(registration, logged_ids, has_unknown,
                             is_partition || table.in_any_order)) {
    route.doubt = "its columns changed in an order that the log does not show";
  }
  route.exact = route.exact && !has_unknown && !route.doubt;
  return route;
}

}  // namespace synchpoint::capture
