#include "apply/replica/row_times.hpp"

#include "apply/read/change_queries.hpp"
#include "apply/replica/unsettled.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

using Times = std::unordered_map<Digest, Timestamp>;

// By the master's own spelling, which is the same for all its replicas.
Digest shared_key(const Image& row) {
  return digest_of(quote(row.table().registration().source) + encode_key(row));
}

Digest shared_digest(const Image& row) {
  return row.exists() ? digest_of(row.values().bytes(row.table().width())) : kNoRow;
}

void read_captured(Source& source, const Images& rows, Times& times) {
  ReplicaTable& table = rows.front().table();
  std::unordered_map<Digest, Digest> wanted;
  for (const Image& row : rows) wanted[row.key()] = row.digest();
  const auto note = [&](const Image& row, const Change& change) {
    const auto found = wanted.find(row.key());
    if (found == wanted.end()) return;
    times.erase(row.key());
    if (found->second == row.digest())
      times[row.key()] = parse_timestamp(change.provenance()[1].value_or(""));
  };

  BoundMember unfiltered = table.bound();
  unfiltered.definition.filter.reset();
  const Transaction snapshot(*source.connection, Access::Snapshot);
  const auto stream = source.connection->stream(
      select_changes(source, table.registration(), unfiltered, {{}, {INT64_MAX}}).at(0));
  for (RowBatch batch; stream->next(batch); throw_if_stop_overdue()) {
    for (const Row row : batch) {
      const Change change(row, table.width());
      const Edit edit = table.edit_of_master(change);
      if (edit.moves_key()) note(edit.before.absent(), change);
      note(edit.after, change);
    }
  }
}

}  // namespace

void save_row_times(Connection& master, const std::vector<RowTime>& times) {
  if (times.empty()) return;
  const ControlTables tables(master);
  std::map<Digest, const RowTime*> by_key;
  for (const RowTime& each : times) by_key[shared_key(each.row)] = &each;
  const Strings names{"key_hash", "row_hash", "replica_time", "upload_time"};
  const Timestamp now = current_time();
  RowBatch rows(names.size());
  for (const auto& [key, each] : by_key)
    add_row(rows, {key, shared_digest(each->row), each->time, now});
  for (const std::string& condition :
       among_keys(map_to(by_key, [](auto& entry) { return entry.first; })))
    tables.execute("DELETE FROM {row_times} WHERE " + condition);
  master.insert({tables.expand("{row_times}"), names}, rows);
}

Times read_row_times(Source& source, Connection& master, const Images& rows) {
  Times times;
  read_captured(source, rows, times);
  std::unordered_map<Digest, const Image*> by_key;
  for (const Image& row : rows) by_key[shared_key(row)] = &row;
  for (const std::string& condition : among_keys(map_to(rows, shared_key))) {
    for (const Row found : ControlTables(master).query(
             "SELECT key_hash, row_hash, replica_time FROM {row_times} WHERE " + condition)) {
      Fields fields(found);
      const Image& row = *by_key.at(fields.integer());
      if (fields.integer() == shared_digest(row)) times[row.key()] = fields.time();
    }
  }
  return times;
}

}  // namespace synchpoint::apply
