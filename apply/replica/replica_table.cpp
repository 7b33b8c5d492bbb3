#include "apply/replica/replica_table.hpp"

#include "apply/mapping/mapping.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/replica/link.hpp"
#include "apply/replica/master_table.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/triggers.hpp"

namespace synchpoint::apply {
namespace {

// The master's changes must be uploadable before the member has followed a change to its table.
Mapping by_present_names(Mapping mapping, const Member& member, const Registration& registration) {
  const bool by_id = member.registration_id == registration.id && member.shape_level != 0;
  for (MappedColumn& mapped : mapping) {
    const RegisteredColumn* column =
        by_id && mapped.column_id
            ? registration.live_column(*mapped.column_id)
            : live_column_named(registration, mapped.source_name.value_or(""));
    mapped.dropped = mapped.dropped || column == nullptr;
    if (mapped.dropped) continue;
    mapped.source_name = column->name;
    mapped.column_id = column->id;
    mapped.expression = spell(column->name);
  }
  return live_columns(std::move(mapping));
}

template <typename ImageOf>
Edit edit_of(const Change& change, ImageOf image_of) {
  const Image values = image_of(change.values());
  switch (change.operation()) {
    case Operation::Insert: return {values.absent(), values};
    case Operation::Update: return {image_of(change.old_identity()), values};
    case Operation::Delete: return {values, values.absent()};
    case Operation::Truncate: break;
  }
  return {values.absent(), values.absent()};
}

}  // namespace

std::shared_ptr<ReplicaTable> ReplicaTable::bind(Source& source, Target& target, ReplicaLink& link,
                                                 const Member& member,
                                                 const Registration& registration,
                                                 Mapping mapping) {
  BoundMember bound =
      bind_member(target.types, require_target_table(target, member.target),
                  by_present_names(std::move(mapping), member, registration), member, registration);
  require_no_unasked_triggers(target, bound);
  auto at_master = describe_master(source, link.master, member, registration, bound.mapping);
  if (!at_master) return nullptr;
  link.master.session.prepare_for(at_master->layout.table);
  return std::make_shared<ReplicaTable>(target, link, registration, std::move(bound),
                                        std::move(*at_master));
}

ReplicaTable::ReplicaTable(Target& target, ReplicaLink& link, Registration registration,
                           BoundMember bound, MasterTable at_master)
    : registration_(std::move(registration)),
      bound_(std::move(bound)),
      imager_(target.types, bound_),
      name_(digest_of(quote(member().target))),
      at_master_(std::move(at_master)),
      master_(link.master, at_master_.layout, [this](Row row) { return image_of(row); }),
      replica_(bind_replica(target, link.replica)) {}

TableEnd ReplicaTable::bind_replica(Target& target, Source& replica) {
  const TableShape as_source = replica.engine->describe(member().target).value_or(TableShape());
  TableEnd::Layout layout{bound_.table, bound_.columns, key_width()};
  for (const WrittenColumn& written : bound_.columns) {
    const Column* column = as_source.column(written.column.name);
    if (column == nullptr) throw TryLater("{} was altered just now", to_string(member().target));
    live_.push_back({.type = column->type});
    layout.selected.push_back(replica.engine->as_text(quote(column->name), column->type));
  }
  return {target, std::move(layout), [this](Row row) { return image_of_replica(row, live_); }};
}

Digest ReplicaTable::key_of(Row row) { return digest_of(imager_.identity_of(row)) ^ name_; }

Image ReplicaTable::image_of(RowBatch values) {
  const RowImager::Image spelt = imager_.image_of(values[0]);
  return {*this, std::move(values), digest_of(spelt.identity) ^ name_, digest_of(spelt.all)};
}

Image ReplicaTable::image_of(Row row) { return image_of(RowBatch::of(row, width())); }

Image ReplicaTable::image_of_replica(Row row, const Mapping& stored) {
  RowBatch values(width());
  values.reserve(row.bytes(width()).size(), 1);
  for (size_t column = 0; column < width(); ++column)
    add_in_master_form(row[column], stored[column].type, bound_.mapping[column].type, values);
  return image_of(std::move(values));
}

Edit ReplicaTable::edit_of_master(const Change& change) {
  return edit_of(change, [this](Row row) { return image_of(row); });
}

Edit ReplicaTable::edit_of_replica(const Change& change, const Mapping& stored) {
  return edit_of(change, [&](Row row) { return image_of_replica(row, stored); });
}

Image ReplicaTable::overlaid(const Image& base, const Image& from, const Columns& columns) {
  RowBatch values(width());
  for (size_t column = 0; column < width(); ++column)
    values.add((contains(columns, column) ? from : base).values()[column]);
  return image_of(std::move(values));
}

std::vector<ReplicaTable*> parents_first(std::vector<ReplicaTable*> tables) {
  // In one order otherwise, so that two uploads take their locks without a deadlock.
  const auto name_of = [](const ReplicaTable* table) { return table->registration().source; };
  std::stable_sort(tables.begin(), tables.end(),
                   [&](auto* a, auto* b) { return name_of(a) < name_of(b); });
  std::vector<ForeignKey> keys;
  for (const ReplicaTable* table : tables) {
    for (const MasterTable::Parent& parent : table->at_master().parents)
      keys.push_back({name_of(table), parent.table});
  }
  return map_to(ForeignKeys(std::move(keys)).parents_first(map_to(tables, name_of)),
                [&tables](size_t index) { return tables[index]; });
}

Found find_rows(const Images& keys, End end, Locking locking) {
  Found found;
  found.rows.reserve(keys.size());
  for (const auto& [table, own] : by_table(keys)) (table->*end)().find(own, locking, found);
  return found;
}

}  // namespace synchpoint::apply
