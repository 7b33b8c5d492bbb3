#include "common/control/change_tables.hpp"

#include "common/control/control_tables.hpp"
#include "common/db/pack.hpp"

namespace synchpoint {
namespace {

Position at_most(Position limit, Position from, int64_t distance) {
  return limit.value - from.value <= distance ? limit : Position{from.value + distance};
}

std::optional<Position> unit_where(Connection& source, std::string_view aggregate, Position after,
                                   Position through, const std::string& condition,
                                   const Params& params) {
  const RowBatch rows =
      source.query(fmt::format("SELECT {}(ibmsnap_commitseq) FROM {} AS uow WHERE {} AND {}",
                               aggregate, quote(source.control_table("uow")),
                               is_within(source.dialect(), "", after, through), condition),
                   params);
  return Fields(rows[0]).optional(&Fields::position);
}

}  // namespace

std::string may_hold(std::string_view first, std::string_view last, Position after,
                     Position through) {
  return fmt::format("{0} > {1} AND {0} <= {2} AND {3} <= {4}", last, after.value,
                     at_most({INT64_MAX}, through, kPackSpan).value, first, through.value);
}

std::string is_within(const Dialect& dialect, std::string_view prefix, Position after,
                      Position through) {
  std::string exact = fmt::format("{0}ibmsnap_commitseq > {1} AND {0}ibmsnap_commitseq <= {2}",
                                  prefix, after.value, through.value);
  if (!dialect.packs_changes()) return exact;
  // Without CASE the planner expects a handful of rows, and joins CD with UOW by a nested loop.
  return fmt::format("{} AND CASE WHEN {} THEN true END",
                     may_hold(std::string(prefix) + kPackFirstColumn,
                              std::string(prefix) + kPackLastColumn, after, through),
                     exact);
}

// Packs come in order, so the server need only sort within each.
std::string change_order(const Dialect& dialect, std::string_view prefix) {
  return fmt::format("{1}{0}ibmsnap_commitseq, {0}ibmsnap_intentseq", prefix,
                     dialect.packs_changes() ? fmt::format("{}{}, ", prefix, kPackLastColumn) : "");
}

std::optional<Position> first_unit_where(Connection& source, Position after, Position through,
                                         const std::string& condition, const Params& params) {
  if (!source.dialect().packs_changes())
    return unit_where(source, "min", after, through, condition, params);
  // Each search takes all its packs apart, so it begins with a few and doubles them.
  for (int64_t span = kPackSpan; after < through; span *= 2) {
    // Only to pass over what was pruned. With ORDER BY the server would take every pack apart.
    const auto next = ControlTables(source).query_position(
        fmt::format("SELECT {} FROM {{uow}} WHERE {} > ? LIMIT 1", kPackFirstColumn,
                    kPackLastColumn),
        {after});
    if (!next) break;
    const Position end = at_most(through, std::max(after, *next), span);
    if (const auto found = unit_where(source, "min", after, end, condition, params)) return found;
    after = end;
  }
  return std::nullopt;
}

std::optional<Position> last_unit_where(Connection& source, Position after, Position through,
                                        const std::string& condition) {
  return unit_where(source, "max", after, through, condition, {});
}

void mark_rejected(Connection& source, const std::vector<Position>& positions, char code) {
  const std::string list =
      join(positions, ", ", [](Position each) { return std::to_string(each.value); });
  ControlTables(source).execute(
      source.dialect().packs_changes()
          ? fmt::format(
                "INSERT INTO {{rejected}} SELECT unnest(ARRAY[{}]), ? ON CONFLICT "
                "(ibmsnap_commitseq) DO UPDATE SET ibmsnap_rej_code = EXCLUDED.ibmsnap_rej_code",
                list)
          : fmt::format("UPDATE {{uow}} SET ibmsnap_rej_code = ? WHERE ibmsnap_commitseq IN ({})",
                        list),
      {code});
}

}  // namespace synchpoint
