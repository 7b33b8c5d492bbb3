#include "apply/cycle/stages.hpp"

#include <set>

#include "apply/member/target_ddl.hpp"
#include "apply/write/extra_values.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/table_writer.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

Strings column_names(const BoundMember& bound) {
  return map_to(bound.columns, [](const WrittenColumn& written) { return written.column.name; });
}

// Runs a step in which the target may find fault with a stage's rows.
template <typename Step>
auto refusing_rows(const BoundMember& bound, Step step) {
  try {
    return step();
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw MemberError(
        bound.table.name,
        fmt::format("it refuses its refreshed rows: {}. Mend its definition or the source's "
                    "rows, then run 'synchpoint-apply refresh'.",
                    error.what()),
        error.fault(), error.sqlstate());
  }
}

int64_t fill_from_stage(const SetInHand& hand, const BoundMember& bound) {
  return refusing_rows(
      bound, [&] { return hand.target.connection->execute(move_from_stage(hand, bound)); });
}

// Exchanges all, or else none, and then returns the one that stood in the way.
const TwinOf* try_exchanges(Connection& target, const std::vector<const TwinOf*>& twins) {
  Savepoint savepoint(target);
  for (const TwinOf* each : twins) {
    if (!each->twin->take_over()) return each;
  }
  savepoint.keep();
  return nullptr;
}

}  // namespace

void require_own_rows(Target& target, const Member& member, const TableShape& table) {
  if (member.owns_rows || !holds_rows(target, table)) return;
  throw MemberError(
      member.target,
      "it holds rows that Apply did not write. Remove them, or subscribe again with --replace.");
}

void create_stage(const SetInHand& hand, const BoundMember& bound) {
  hand.target.connection->execute(
      fmt::format("CREATE TABLE {}{} AS SELECT {} FROM {} WHERE 1 = 0",
                  quote(stage_table(hand.target, hand.set.name, bound.table.name)),
                  hand.target.engine->table_options(), quote_list(column_names(bound)),
                  quote(bound.table.name)));
}

std::string move_from_stage(const SetInHand& hand, const BoundMember& bound) {
  return fmt::format("INSERT INTO {0} ({1}){2} SELECT {1} FROM {3}", quote(bound.table.name),
                     quote_list(column_names(bound)),
                     hand.target.connection->dialect().insert_clause(),
                     quote(stage_table(hand.target, hand.set.name, bound.table.name)));
}

void settle(Target& target, const BoundMember& bound) {
  TableWriter(target, bound, ErrorDetail::Batch).advance_sequences();
  target.engine->analyze(bound.table.name);
}

void drop_spent_stages(SetInHand& hand) {
  Connection& target = *hand.target.connection;
  const Strings names = target.dialect().tables_beside_control(target);
  const std::set<std::string> present(names.begin(), names.end());
  for (const Member& member : hand.members) {
    if (member.state != MemberState::Staged &&
        present.contains(stage_table(hand.target, hand.set.name, member.target).table)) {
      drop_stage_table(hand.target, hand.set.name, member.target);
    }
  }
}

void show_staged_copy(SetInHand& hand, Member& member, const BoundMember& bound) {
  TargetEngine& engine = *hand.target.engine;
  require_own_rows(hand.target, member, bound.table);
  ExtraValues extras(hand.target, bound);
  extras.keep_all();
  hand.trail.rows.deleted +=
      ForeignKeys(engine.enforced_foreign_keys()).empty_tables(engine, {&bound.table});
  hand.trail.rows.inserted += fill_from_stage(hand, bound);
  extras.restore();
  settle(hand.target, bound);
  hand.trail.full_refresh = true;
  member.state = MemberState::Loaded;
  member.owns_rows = true;
}

void build_keys(std::span<const TwinOf> twins) {
  for (const TwinOf& each : twins) refusing_rows(*each.member, [&] { each.twin->build_key(); });
}

void show_twins(SetInHand& hand, std::span<const TwinOf> twins) {
  if (twins.empty()) return;
  auto waiting = map_to(twins, [](const TwinOf& each) { return &each; });
  // No table stays locked while another is filled the slow way.
  while (const TwinOf* refused = try_exchanges(*hand.target.connection, waiting)) {
    fill_from_stage(hand, *refused->member);
    settle(hand.target, *refused->member);
    std::erase(waiting, refused);
  }
  for (const TwinOf* each : waiting)
    TableWriter(hand.target, *each->member, ErrorDetail::Batch).advance_sequences();
}

}  // namespace synchpoint::apply
