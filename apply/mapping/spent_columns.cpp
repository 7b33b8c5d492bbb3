#include "apply/mapping/spent_columns.hpp"

#include "apply/mapping/target_alteration.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/model/member_error.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {
namespace {

// A replica's application, or the sets that read a CCD, may still name the column.
bool try_to_drop(Target& target, const Member& member, const Column& column) {
  if (member.kind->uploads() || member.ccd_registration) return false;
  const auto error =
      attempt_ddl(target, [&] { target.ddl.drop_column(member.target, column.name); });
  // Where rows cannot be changed, the values have no other way out.
  if (error && target.versions != nullptr) {
    throw MemberError(member.target,
                      fmt::format("cannot drop its column {}: {}. Drop the index that uses it, or "
                                  "subscribe with an --order-by and a --partition-by that do not.",
                                  spell(column.name), error->what()));
  }
  return !error;
}

void blank(LockedSet& set, const Member& member, const TableShape& table, const Strings& columns) {
  Target& target = set.target;
  const std::string origin = set.reader().origin();
  if (member.kind->uploads()) target.as_source().begin_own_writes(origin);
  std::vector<Column> others = table.columns;
  std::erase_if(others,
                [&columns](const Column& column) { return contains(columns, column.name); });
  target.connection->execute(fmt::format(
      "UPDATE {} SET {}{} WHERE {}", target.queries.own_rows(table),
      join(columns, ", ", [](const std::string& name) { return quote(name) + " = NULL"; }),
      target.writes.sparing_stamps(others),
      join(columns, " OR ", [](const std::string& name) { return quote(name) + " IS NOT NULL"; })));
  if (member.kind->uploads()) target.as_source().end_own_writes(origin);
}

void shed(LockedSet& set, Member& member) {
  Target& target = set.target;
  const TableShape table = require_target_table(target, member.target);
  Mapping mapping = set.mapping_of(member);
  Strings staying;
  DdlTransaction transaction(target);
  for (const std::string& name : member.sheds_columns() ? member.spent_columns : Strings()) {
    const Column* column = find_column(target.types, table, name);
    const auto is_it = [&](const MappedColumn& mapped) {
      return target.types.fold_column(mapped.target_name) == target.types.fold_column(name);
    };
    if (any_of(live_columns(mapping), is_it)) continue;
    if (column != nullptr && !try_to_drop(target, member, *column)) {
      staying.push_back(column->name);
      continue;
    }
    log::info("altered {}: dropped column {}", to_string(member.target), spell(name));
    // A mask stays on record, for withholds_columns().
    std::erase_if(mapping, [&](auto& mapped) { return is_it(mapped) && mapped.is_plain(); });
  }
  transaction.end_of_ddl();
  target.control.fence(set.row);
  if (!staying.empty()) blank(set, member, table, staying);
  target.control.save_mapping(set.row, member.id(), mapping);
  member.spent_columns.clear();
  set.save(member);
  transaction.commit();
}

}  // namespace

void note_spent(Member& member, const Strings& columns) {
  for (const std::string& name : columns) {
    if (member.sheds_columns() && !contains(member.spent_columns, name))
      member.spent_columns.push_back(name);
  }
}

bool shed_spent_columns(LockedSet& set) {
  bool any = false;
  for (Member& member : set.members) {
    if (member.spent_columns.empty() || member.state != MemberState::Loaded ||
        member.pending_change)
      continue;
    following_change(set.target, member, member.source, [&] { shed(set, member); });
    any = true;
  }
  return any;
}

}  // namespace synchpoint::apply
