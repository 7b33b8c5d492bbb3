#include "apply/replica/cascades.hpp"

#include <set>
#include "apply/engines/registry.hpp"
#include "apply/model/member_error.hpp"
#include "apply/read/change_queries.hpp"
#include "apply/replica/change_stream.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {
namespace {

bool changes_children(const Reference& reference) {
  return reference.on_delete == "CASCADE" || reference.on_delete.starts_with("SET ");
}

}  // namespace

const std::vector<Cascades::Child>& Cascades::children_of(const TableName& parent) {
  const auto [entry, is_new] = children_.try_emplace(parent);
  if (!foreign_keys_) foreign_keys_ = source_.engine->foreign_keys();
  std::set<TableName> tables;
  for (const ForeignKey& key : is_new ? *foreign_keys_ : std::vector<ForeignKey>()) {
    if (key.parent == parent) tables.insert(key.child);
  }
  for (const TableName& table : tables) {
    for (const Reference& reference :
         schema_reader(*master_.connection)->read(table).value_or(TableSchema()).references) {
      if (reference.parent == parent && changes_children(reference))
        entry->second.push_back({table, reference});
    }
  }
  return entry->second;
}

// As the replica had it before or after one of these changes.
bool Cascades::is_in_block(const Image& row) {
  const TableName& name = row.table().registration().source;
  const auto [rows, is_new] = block_rows_.try_emplace(name);
  for (const auto& [table, changes] : is_new ? changes_ : std::vector<TableChanges>()) {
    if (table->registration().source != name) continue;
    for (ChangeStream stream({changes}); !stream.ended(); stream.advance()) {
      const Edit edit = table->edit_of_replica(stream.current(), changes->member->mapping);
      rows->second.insert({edit.before.digest(), edit.after.digest()});
    }
  }
  return rows->second.contains(row.digest());
}

bool Cascades::has_downloaded_since(Timestamp time) {
  if (!last_download_) {
    const RowBatch rows =
        ControlTables(set_.target.store())
            .select("applytrail", "endtime", {{"set_name", set_.name()}, {"whos_on_first", 'S'}},
                    "AND set_inserted + set_updated > 0 ORDER BY trail_id DESC LIMIT 1");
    last_download_ = rows.empty() ? Timestamp() : Fields(rows[0]).time();
  }
  // MariaDB's log has whole seconds.
  const bool is_coarse = time == std::chrono::floor<std::chrono::seconds>(time);
  return *last_download_ > time + (is_coarse ? Duration(1000) : Duration(1));
}

// Empty if the master's Capture may be behind.
std::optional<std::unordered_set<Digest>> Cascades::keys_to_download(ReplicaTable& table) {
  const Registration& registration = table.registration();
  if (!master_.session.has_one_writer() &&
      !source_.engine->is_captured_to_the_end({registration.source})) {
    if (!source_.control->capture_is_running()) return std::nullopt;
    await_tracer(source_, source_.control->send_tracer(), std::chrono::seconds(5));
  }
  std::unordered_set<Digest> keys;
  const Transaction snapshot(*source_.connection, Access::Snapshot);
  const auto stream = source_.connection->stream(
      select_changes(source_, registration, table.bound(),
                     {set_.row.synchpoint.value_or(Position()), {INT64_MAX}})
          .at(0));
  for (RowBatch batch; stream->next(batch);) {
    for (const Row row : batch)
      keys.insert(table.edit_of_master(Change(row, table.width())).after.key());
  }
  return keys;
}

bool Cascades::has_seen(const Write& write, Images rows) {
  std::erase_if(rows, [this](const Image& row) { return is_in_block(row); });
  if (rows.empty()) return true;
  // What the replica has now may have come after the delete was made.
  if (has_downloaded_since(write.time)) return false;
  const Transaction snapshot(set_.target.store(), Access::Snapshot);
  const Found there = find_rows(rows, &ReplicaTable::replica, Locking::None);
  std::erase_if(rows,
                [&there](const Image& row) { return there.under(row).digest() == row.digest(); });
  if (rows.empty()) return true;

  // A cascade at a MariaDB replica takes rows that its log does not show.
  ReplicaTable& table = rows.front().table();
  if (table.member().state != MemberState::Loaded ||
      !find_rows(rows, &ReplicaTable::master, Locking::None).filtered_out.empty())
    return false;
  const auto pending = keys_to_download(table);
  return pending && !any_of(rows, [&](const Image& row) {
           return there.under(row).exists() || pending->contains(row.key());
         });
}

std::optional<TableName> Cascades::search(const Write& write, const Image& row,
                                          std::unordered_set<Digest>& met) {
  const TableEnd& parent = row.table().master();
  for (const auto& [name, reference] : children_of(row.table().registration().source)) {
    const std::string parents = fmt::format(
        "SELECT {} FROM {}", quote_list(reference.parent_columns),
        rows_where(master_.queries.own_rows(parent.layout().table), parent.has_key_of(row)));
    master_.connection->query(
        fmt::format("{} {}", parents, master_.connection->dialect().row_lock_clause()));
    const TableShape shape = master_.connection->describe(name).value_or(TableShape());
    const std::string refers = is_among(shape.columns_named(reference.columns), parents);
    const std::shared_ptr<ReplicaTable> table = bind_(name);
    if (!table) {
      if (master_.connection->query_flag(
              fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1", quote(name), refers)))
        return name;
      continue;
    }
    Images children = table->master().find_where(refers);
    std::erase_if(children, [&met](const Image& child) { return !met.insert(child.key()).second; });
    if (!has_seen(write, children)) return name;
    for (const Image& child : reference.on_delete == "CASCADE" ? children : Images()) {
      if (auto further = search(write, child, met)) return further;
    }
  }
  return std::nullopt;
}

std::optional<TableName> Cascades::unseen_by(const Write& write, const Image& row) {
  std::unordered_set<Digest> met{row.key()};
  try {
    return search(write, row, met);
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;
    throw MemberError(row.table().member().target,
                      fmt::format("cannot see what its delete would cascade to: {}. Grant Apply's "
                                  "user SELECT on that table at the master.",
                                  error.what()));
  }
}

}  // namespace synchpoint::apply
