#include "apply/replica/key_series.hpp"

#include "apply/engines/registry.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/model/member_error.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {
namespace {

// Series 1 begins a `width` above `base`. Those of eight bytes stay exact as floating-point
// numbers.
struct Ranges {
  int64_t base;
  int64_t width;
  int64_t count;
};

std::optional<Ranges> ranges_for(const ColumnType& type) {
  if (type.kind != TypeKind::Integer || type.size < 4) return std::nullopt;
  return type.size == 4 ? Ranges{1'000'000'000, 10'000'000, 113}
                        : Ranges{1'000'000'000'000'000, 1'000'000'000'000, 8000};
}

bool is_unique_alone(const TableShape& table, const std::string& column) {
  return any_of(table.unique_keys,
                [&column](const UniqueKey& key) { return key.columns == Strings{column}; });
}

std::optional<Numbering> numbering_of(const TableSchema& schema, const std::string& name) {
  const ColumnSchema* column = find_by(schema.columns, &ColumnSchema::name, name);
  return column == nullptr ? std::nullopt : column->numbering;
}

// Whether the master's table is itself a replica that Apply made, of one whose keys are not
// generated.
bool is_copy_of_given_keys(Target& master, const TableName& table) {
  const ControlTables tables(*master.connection);
  return tables.exists("subs_membr") &&
         !tables
              .select(
                  "subs_membr", "1",
                  {{"target_table", table.table}, {"created_target", true}, {"keys_apart", 'N'}})
              .empty();
}

// The lowest that no other set has, unless it has one.
int64_t series_of(Connection& master, const Reader& reader) {
  const ControlTables tables(master);
  const ControlTables::Assignments key{{"target_server", reader.target_id},
                                       {"set_name", reader.set_name}};
  if (const auto own =
          Fields(tables.select("uploads", "max(key_series)", key)[0]).optional(&Fields::integer))
    return *own;
  const auto lock = await_lock(master, "key series", std::chrono::seconds(10));
  if (!lock) throw TryLater("another replica is being given its series of keys");
  const Strings taken = master.query_column(
      tables.expand("SELECT key_series FROM {uploads} WHERE key_series IS NOT NULL"));
  int64_t series = 1;
  while (contains(taken, std::to_string(series))) ++series;
  tables.update("uploads", {{"key_series", series}}, key);
  return series;
}

void give_series(Target& master, const LockedSet& set, const Member& member,
                 const MappedColumn& mapped, const Column& column) {
  const int64_t series = series_of(*master.connection, set.reader());
  const auto ranges = ranges_for(mapped.type);
  if (!ranges || series > ranges->count) {
    throw MemberError(
        member.target,
        fmt::format("{} has no room for another series of keys. Make it a bigint at the master.",
                    spell(column.name)));
  }
  const int64_t first = ranges->base + series * ranges->width;
  const int64_t last = first + ranges->width - 1;
  const auto highest = [&](Target& end, const TableName& table, const std::string& name) {
    const RowBatch rows =
        end.connection->query(fmt::format("SELECT max({0}) FROM {1} WHERE {0} BETWEEN {2} AND {3}",
                                          quote(name), quote(table), first, last));
    return Fields(rows[0]).optional(&Fields::integer).value_or(first - 1);
  };
  // An earlier replica may have had this series.
  const int64_t used = std::max(highest(master, member.source, mapped.source_name.value()),
                                highest(set.target, member.target, column.name));
  if (set.target.ddl.confine_sequence(column, {first, last}, used + 1))
    log::info("set {}: {} numbers {} from {} to {}", set.name(), to_string(member.target),
              spell(column.name), first, last);
}

}  // namespace

KeysApart choose_key_series(Target& master, Target& replica, const Member& member,
                            const Mapping& mapping) {
  const TableShape table = require_target_table(master, member.source);
  const TableSchema schema =
      schema_reader(*master.connection)->read(member.source).value_or(TableSchema());
  const TableSchema own =
      schema_reader(*replica.connection)->read(member.target).value_or(TableSchema());
  KeysApart way = KeysApart::NotGenerated;
  for (const MappedColumn& mapped : live_columns(mapping)) {
    const std::string& name = mapped.source_name.value();
    const auto numbering = numbering_of(schema, name);
    // SQLite would number any integer key, so at a replica that shows no wish.
    const auto at_replica = numbering_of(own, mapped.target_name);
    const bool is_generated =
        (numbering && (numbering->remembers || !is_copy_of_given_keys(master, member.source))) ||
        (at_replica && at_replica->remembers);
    if (!is_generated || !is_unique_alone(table, name)) continue;
    const auto ranges = ranges_for(mapped.type);
    const bool has_room =
        ranges && numbering && numbering->step > 0 && std::cmp_less(numbering->next, ranges->base);
    if (!has_room || !master.ddl.has_sequences() || !replica.ddl.has_sequences()) {
      throw UsageError(
          "the database generates the keys of {} ({}), so two ends would give out the same one, "
          "and a row would be rejected. Keep them apart as the manual's \"Generated keys\" tells, "
          "and say so with --keys-apart.",
          to_string(member.source), spell(name));
    }
    way = KeysApart::BySeries;
  }
  return way;
}

void give_key_series(Target& master, const LockedSet& set) {
  for (const Member& member : set.members) {
    if (member.keys_apart != KeysApart::BySeries || member.state == MemberState::Loaded ||
        member.is_set_aside())
      continue;
    const auto table = set.target.connection->describe(member.target);
    for (const MappedColumn& mapped : table ? live_columns(set.mapping_of(member)) : Mapping()) {
      const Column* column = table->column(mapped.target_name);
      if (column != nullptr && column->sequence) give_series(master, set, member, mapped, *column);
    }
  }
}

void keep_master_numbering(Target& master, const ReplicaTable& table) {
  const TableShape& shape = table.master().layout().table;
  for (const Column& column : shape.columns) {
    if (!column.sequence || column.type.kind != TypeKind::Integer ||
        !is_unique_alone(shape, column.name))
      continue;
    try {
      master.writes.pass_taken_numbers(shape, column);
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Denied) throw;
      throw MemberError(
          table.member().target,
          fmt::format("the master's sequence must be kept clear of uploaded keys. Grant Apply's "
                      "user SELECT and UPDATE on the sequence {} there.",
                      *column.sequence));
    }
  }
}

}  // namespace synchpoint::apply
