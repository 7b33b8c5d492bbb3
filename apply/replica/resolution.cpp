#include "apply/replica/resolution.hpp"

#include <numeric>

#include "apply/model/member_error.hpp"
#include "apply/replica/decimal.hpp"
#include "common/base/sql_words.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

std::optional<std::string> plain_number(Field value, TypeKind kind) {
  if (!value) return std::nullopt;
  std::string buffer;
  return std::string(
      settle_foreign({.foreign = ValueRule::Foreign{kind, TypeKind::Text}}, *value, buffer)
          .value());
}

// The master's value after the replica's step. Empty if one of them is no number.
std::optional<std::string> sum_of_steps(const Dispute& dispute, size_t column) {
  const TypeKind kind = dispute.master.table().bound().mapping[column].type.kind;
  const auto master = plain_number(dispute.master.values()[column], kind);
  const auto after = plain_number(dispute.edit.after.values()[column], kind);
  const auto before = plain_number(dispute.edit.before.values()[column], kind);
  if (!master || !after || !before) return std::nullopt;
  if (auto exact = add_difference(*master, *after, *before)) return exact;
  const auto reals = map_to(Strings{*master, *after, *before}, parse_double);
  if (kind != TypeKind::Float || contains(reals, std::nullopt)) return std::nullopt;
  return fmt::format("{}", reals[0].value() + (reals[1].value() - reals[2].value()));
}

// `rows` are the queries for master, replica and base.
RowBatch run_user_query(Connection& master, const Member& member, const TableEnd::Layout& layout,
                        const Strings& rows) {
  std::string cause;
  try {
    const std::string query = fmt::format(
        "WITH master AS ({}), replica AS ({}), base AS ({}) SELECT {} FROM (SELECT {} "
        "FROM ({}\n) AS given) AS resolved",
        rows.at(0), rows.at(1), rows.at(2),
        join(layout.selected, ", ",
             [&master](auto& column) {
               return master.dialect().exact_text(column);
             }),  // SQLite would take the bare name of a missing column for a string.
        join(layout.columns, ", ",
             [](auto& written) { return "given." + quote(written.column.name); }),
        member.resolver.argument.value_or(""));
    RowBatch answer;
    master.dialect().with_users_names(master, [&] { answer = master.query(query); });
    if (answer.size() <= 1) return answer;
    cause = "it gave " + count_of(static_cast<int64_t>(answer.size()), "row");
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    cause = error.what();
  }
  throw MemberError(
      member.target,
      fmt::format(
          "the query of its --resolver fails: {}. It must give at most one row, with the columns "
          "{}, from the tables master, replica and base. Subscribe it with another.",
          cause,
          join(layout.columns, ", ", [](auto& written) { return spell(written.column.name); })));
}

}  // namespace

Resolution merge_columns(const Dispute& dispute) {
  const auto& [edit, master] = dispute;
  if (!master.exists() || !edit.before.exists() || !edit.after.exists()) return {};
  ReplicaTable& table = master.table();
  const Columns& additive = table.at_master().additive;
  const Columns of_replica = table.changed_columns(edit);
  const Columns of_master = table.changed_columns({edit.before, master});
  const Columns unlike = table.changed_columns({master, edit.after});

  RowBatch values(table.width());
  Strings clashes;
  for (size_t column = 0; column < table.width(); ++column) {
    const bool both = contains(of_replica, column) && contains(of_master, column) &&
                      !table.master().column(column).generation;
    const auto sum =
        both && contains(additive, column) ? sum_of_steps(dispute, column) : std::nullopt;
    const Image& side = contains(of_replica, column) && !both ? edit.after : master;
    values.add(sum ? Field(*sum) : side.values()[column]);
    if (both && !sum && contains(unlike, column))
      clashes.push_back(spell(table.master().column(column).name));
  }
  if (clashes.empty()) return {table.image_of(std::move(values))};
  // A step of a counter is not given up for a time stamp beside it.
  const bool has_step =
      any_of(of_replica, [&additive](size_t column) { return contains(additive, column); });
  return {has_step ? std::optional(table.image_of(std::move(values))) : std::nullopt,
          fmt::format("both changed {}, where the master's value stays", join(clashes, ", "))};
}

Image rebased(const Dispute& dispute) {
  const auto& [edit, master] = dispute;
  ReplicaTable& table = master.table();
  const Columns changed = table.changed_columns(edit);
  RowBatch values(table.width());
  for (size_t column = 0; column < table.width(); ++column) {
    const bool is_changed = contains(changed, column);
    const bool is_step = is_changed && table.registration().detects_conflicts &&
                         contains(table.at_master().additive, column);
    const auto sum = is_step ? sum_of_steps(dispute, column) : std::nullopt;
    values.add(sum ? Field(*sum) : (is_changed ? edit.after : master).values()[column]);
  }
  return table.image_of(std::move(values));
}

Resolution ask_user_query(Connection& master, const Dispute& dispute) {
  ReplicaTable& table = dispute.master.table();
  const TableEnd& end = table.master();
  Strings rows;
  try {
    rows = {end.as_query(&dispute.master), end.as_query(&dispute.edit.after),
            end.as_query(&dispute.edit.before)};
  } catch (const DatabaseError& unfit) {
    return {std::nullopt, unfit.what()};
  }
  const RowBatch answer = run_user_query(master, table.member(), end.layout(), rows);
  if (answer.empty()) return {};
  if (!answer[0][0]) return {dispute.edit.after.absent()};
  const Image row = table.image_of(answer[0]);
  // Its key is the replica's, whatever the query says.
  Columns key(table.key_width());
  std::iota(key.begin(), key.end(), 0);
  return {table.overlaid(row, dispute.edit.after, key)};
}

void try_user_query(Target& master, const Member& member, const MasterTable& table) {
  require_balanced("--resolver", member.resolver.argument.value_or(""));
  const std::string none = TableEnd(master, table.layout, {}).as_query(nullptr);
  const Transaction only_reads(*master.connection, Access::Snapshot);
  run_user_query(*master.connection, member, table.layout, {none, none, none});
}

}  // namespace synchpoint::apply
