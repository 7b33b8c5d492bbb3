#include "apply/schema/keeper.hpp"

#include <set>
#include "apply/engines/registry.hpp"
#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/schema/inventory.hpp"
#include "apply/schema/translation.hpp"
#include "apply/schema/twin.hpp"
#include "apply/store/kept_objects.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {
namespace {

SchemaReport logged_report(const LockedSet& set) {
  return {Occasion::Following,
          [&set](const std::string& line) { log::info("set {}: {}", set.name(), line); }};
}

// As the values of a dropped column do, those of a dropped table leave a copy that Apply made.
void drop_lost_tables(LockedSet& set, SchemaReport& report) {
  Target& target = set.target;
  for (const Member& member : set.members) {
    if (member.state != MemberState::Dropped || !member.is_plain_copy() ||
        !target.connection->table_exists(member.target))
      continue;
    const std::string what = "table " + to_string(member.target);
    if (!member.sheds_columns()) {
      report.note(SchemaReport::Weight::Listed, what,
                  "the source has dropped it; drop it here, unless you want its rows");
    } else if (report.changes_nothing()) {
      report.note(SchemaReport::Weight::Listed, what, "the source has dropped it");
    } else if (const auto error = try_ddl(target, [&] {
                 target.connection->execute("DROP TABLE " + quote(member.target));
               })) {
      report.note(SchemaReport::Weight::Listed, what,
                  fmt::format("the source has dropped it, but here {}", error->what()));
    } else {
      report.done("dropped " + what);
    }
  }
}

void drop_not_null(Target& target, const Member& member, const std::string& name,
                   SchemaReport& report) {
  const TableShape table = require_target_table(target, member.target);
  const Column* column = table.column(name);
  const UniqueKey* key = table.identifying_key();
  if (column != nullptr && !column->nullable && (key == nullptr || !contains(key->columns, name)) &&
      !try_ddl(target, [&] { target.ddl.allow_null(table, *column); }))
    report.done(fmt::format("{}: dropped NOT NULL on {}", to_string(member.target), spell(name)));
}

std::optional<Obstacle> obstacle_behind(const DatabaseError& error) {
  const auto* of_member = dynamic_cast<const MemberError*>(&error);
  const auto table = of_member == nullptr ? std::nullopt : std::optional(of_member->target());
  if (dynamic_cast<const UnfollowedChange*>(&error) != nullptr)
    return Obstacle{Obstacle::Kind::Dependent, table};
  if (error.fault() == Fault::ForeignKeyViolation)
    return Obstacle{Obstacle::Kind::Reference, table};
  const bool is_by_constraint =
      error.sqlstate().starts_with("23") || error.fault() == Fault::UniqueViolation ||
      (error.fault() == Fault::BadValue && !error.sqlstate().starts_with("22"));
  return is_by_constraint ? std::optional(Obstacle{Obstacle::Kind::Restriction, table})
                          : std::nullopt;
}

}  // namespace

void bring_schema_in_line(Source& source, LockedSet& set, const std::vector<Member>& others,
                          SchemaReport& report) {
  const bool is_twin = has_twin(source, set, others);
  if (is_twin) {
    Twin twin(source, set, others, report);
    twin.follow();
    // Views and foreign keys may have stood in the way of each other's going.
    const int64_t steps = report.steps();
    drop_lost_tables(set, report);
    if (report.steps() > steps) twin.follow();
    twin.list_drift();

  } else {
    Translation translation(source, set, others, report);
    if (set.row.whole_schema) translation.drop_outlived();
    if (set.row.whole_schema) drop_lost_tables(set, report);
    translation.add_missing();
    take_inventory(source, set, others.empty(), report);
  }
  const bool has_all_numbers = others.empty() && carry_sequences(source, set, is_twin, report);
  if (is_twin && report.moves_numbers() && !has_all_numbers)
    Translation(source, set, others, report).move_numbers();
  list_hidden_objects(source, report);
}

bool follow_schema(Source& source, LockedSet& set) {
  SchemaReport report = logged_report(set);
  bring_schema_in_line(source, set, {}, report);
  for (const std::string& line : save_drift(set.target.store(), set.name(),
                                            map_to(report.entries(), &SchemaReport::Entry::text)))
    log::warning("set {}: drift: {}", set.name(), line);
  return report.steps() > 0;
}

bool clear_the_way(Source& source, LockedSet& set, const DatabaseError& error) {
  SchemaReport report = logged_report(set);
  const std::optional<Obstacle> obstacle = obstacle_behind(error);
  Member* member = obstacle && obstacle->table
                       ? find_by(set.members, &Member::target, *obstacle->table)
                       : nullptr;
  if (const auto* refused = dynamic_cast<const RefusedNull*>(&error)) {
    member = find_by(set.members, &Member::target, refused->target());
    if (member != nullptr) drop_not_null(set.target, *member, refused->column(), report);
    return report.steps() > 0;
  }
  const auto give_way = [&](auto keeper) {
    keeper.drop_outlived();
    if (report.steps() > 0 || !obstacle) return;
    keeper.drop_in_the_way(*obstacle);
    if (report.steps() > 0)
      log::warning(
          "set {}: constraints or the like are dropped at the target until they can be made again, "
          "since they stood in the way: {}",
          set.name(), error.what());
  };
  has_twin(source, set, {}) ? give_way(Twin(source, set, {}, report))
                            : give_way(Translation(source, set, {}, report));
  if (report.steps() > 0) return true;

  // Until its refresh it has the rules of its old columns.
  if (member != nullptr && member->pending_change &&
      obstacle->kind == Obstacle::Kind::Restriction) {
    for (const Column& column : require_target_table(set.target, member->target).columns)
      drop_not_null(set.target, *member, column.name, report);
    if (report.steps() > 0) return true;
  }

  // The change may be for a partition that has come and gone.
  if (member == nullptr || obstacle->kind != Obstacle::Kind::Restriction ||
      member->wants_reload() || !member->is_plain_copy() ||
      !require_target_table(set.target, member->target).partitioned)
    return false;
  order_reload(set, *member, "one of its changes has no partition to go to");
  return true;
}

void drop_references(Source& source, LockedSet& set, const TableName& table) {
  SchemaReport report = logged_report(set);
  const Obstacle obstacle{Obstacle::Kind::Reference, table};
  has_twin(source, set, {}) ? Twin(source, set, {}, report).drop_in_the_way(obstacle)
                            : Translation(source, set, {}, report).drop_in_the_way(obstacle);
}

void remember_schema(Source& source, LockedSet& set) {
  SchemaReport unheard(Occasion::Looking, {});
  has_twin(source, set, {}) ? Twin(source, set, {}, unheard).remember()
                            : Translation(source, set, {}, unheard).remember();
}

std::optional<std::string> obstacle_to_quiet(Target& target, const std::vector<TableName>& tables) {
  const auto writer = schema_writer(target.store());
  std::set<Strings> tried;
  for (const SchemaObject& object : schema_reader(target.store())->objects()) {
    const Strings& trial = object.trial;
    if (trial.empty() || !contains(tables, object.home) || !tried.insert(trial).second) continue;
    const auto error = try_ddl(target, [&] { writer->run(trial); });
    if (!error) continue;
    try_ddl(target, [&] { writer->run({trial.back()}); });
    return fmt::format(
        "{} of {} must be made anew, so that it passes over replicated rows, and this user may not "
        "do that: {}. "
        "Give it that right",
        object.title(), target.store().address().label(), error->what());
  }
  return std::nullopt;
}

void quieten_objects(LockedSet& set) {
  Connection& database = set.target.store();
  KeptObjects kept = read_kept_objects(database, set.name());
  for (const SchemaObject& object : schema_reader(database)->objects()) {
    if (object.role != SchemaObject::Role::Acts || !needs_quiet(set, object) ||
        (object.home && find_by(set.members, &Member::target, *object.home) == nullptr))
      continue;
    // First, since DDL may commit by itself.
    const KeptObjects before = kept;
    kept[id_of(object)] = {.kind = object.kind,
                           .name = object.name,
                           .table = object.home,
                           .wake = object.wake,
                           .wake_order = std::ssize(kept) + 1};
    save_kept_objects(database, set.name(), before, kept);
    const auto error = try_ddl(set.target, [&] {
      const auto writer = schema_writer(database);
      if (!object.quieten.empty()) return writer->run(object.quieten);
      writer->run(object.drop);
      writer->run(object.quiet_create);
    });
    if (!error) continue;
    wake_objects(set.target, set.name());
    throw Failure("{} of {} would act on replicated rows, and cannot be kept from that: {}",
                  object.title(), database.address().label(), error->what());
  }
}

bool wake_objects(Target& target, const std::string& set_name,
                  const std::optional<TableName>& table) {
  Connection& database = target.store();
  KeptObjects kept = read_kept_objects(database, set_name);
  std::erase_if(kept, [&table](const auto& entry) { return table && entry.second.table != table; });
  std::vector<std::pair<std::string, KeptObject>> in_order(kept.begin(), kept.end());
  std::sort(in_order.begin(), in_order.end(),
            [](auto& a, auto& b) { return a.second.wake_order < b.second.wake_order; });
  KeptObjects asleep;
  for (const auto& entry : in_order) {
    const KeptObject& object = entry.second;
    if (object.wake.empty()) continue;
    if (const auto error = try_ddl(target, [&] {
          schema_writer(database)->run(object.wake);
          save_kept_objects(database, set_name, {entry}, {});
        })) {
      log::error("{} {} does not act yet: {}. Mend that, and run: {};", object.kind, object.name,
                 error->what(), join(object.wake, "; "));
      asleep.insert(entry);
    }
  }
  save_kept_objects(database, set_name, kept, asleep);
  return asleep.empty();
}

}  // namespace synchpoint::apply
