#include "apply/replica/unsettled.hpp"

#include "apply/replica/change_stream.hpp"
#include "apply/replica/replica_table.hpp"

namespace synchpoint::apply {
namespace {

constexpr std::string_view kOwnRows = "FROM {unsettled} WHERE target_server = ? AND set_name = ?";

}  // namespace

Strings among_keys(std::span<const Digest> keys) {
  constexpr size_t kKeysAtOnce = 900;  // MariaDB makes a longer list into a table, and then scans
  Strings conditions;
  while (!keys.empty()) {
    const auto some = keys.first(std::min(keys.size(), kKeysAtOnce));
    conditions.push_back(fmt::format(
        "key_hash IN ({})", join(some, ", ", [](Digest key) { return std::to_string(key); })));
    keys = keys.subspan(some.size());
  }
  return conditions;
}

std::vector<UnsettledRows::Entry> UnsettledRows::select(const std::string& condition) const {
  const RowBatch rows =
      tables_.query(fmt::format("SELECT key_hash, target_owner, target_table, key_values, "
                                "rejection, replica_hash, master_hash, seen_hash, tracer {} AND {}",
                                kOwnRows, condition),
                    {reader_.target_id, reader_.set_name});
  return map_to(rows, [](Row row) {
    Fields fields(row);
    return Entry{fields.integer(),
                 fields.table_name(),
                 fields.text(),
                 {fields.code<Doubt::Rejection>(), fields.optional(&Fields::integer),
                  fields.optional(&Fields::integer), fields.optional(&Fields::integer),
                  fields.optional(&Fields::text)}};
  });
}

bool UnsettledRows::any() const { return !select("1 = 1 LIMIT 1").empty(); }

Doubts UnsettledRows::find(const std::vector<Digest>& keys) const {
  Doubts doubts;
  for (const std::string& condition : any() ? among_keys(keys) : Strings()) {
    for (Entry& entry : select(condition)) doubts[entry.key] = std::move(entry.doubt);
  }
  return doubts;
}

std::vector<UnsettledRows::Entry> UnsettledRows::page_after(Digest key) const {
  return select(fmt::format("key_hash > {} ORDER BY key_hash LIMIT {}", key, kChangesAtOnce));
}

Strings UnsettledRows::tracers() const {
  return master_.query_column(
      tables_.expand(fmt::format("SELECT DISTINCT tracer {} AND tracer IS NOT NULL", kOwnRows)),
      {reader_.target_id, reader_.set_name});
}

UnsettledRows::Entry UnsettledRows::entry_for(const Image& key, Doubt doubt) {
  return {key.key(), key.table().member().target, encode_key(key), std::move(doubt)};
}

void UnsettledRows::insert(const std::vector<Entry>& entries) const {
  const Strings names{"target_server", "set_name",   "key_hash",  "target_owner",
                      "target_table",  "key_values", "rejection", "replica_hash",
                      "master_hash",   "seen_hash",  "tracer"};
  RowBatch rows(names.size());
  for (const auto& [key, table, key_values, doubt] : entries) {
    add_row(rows, {reader_.target_id, reader_.set_name, key, table.schema, table.table, key_values,
                   static_cast<char>(doubt.rejection), doubt.replica, doubt.master, doubt.seen,
                   doubt.tracer});
  }
  if (!rows.empty()) master_.insert({tables_.expand("{unsettled}"), names}, rows);
}

void UnsettledRows::erase(const std::vector<Digest>& keys) const {
  for (const std::string& condition : among_keys(keys))
    tables_.execute(fmt::format("DELETE {} AND {}", kOwnRows, condition),
                    {reader_.target_id, reader_.set_name});
}

void UnsettledRows::erase_table(const TableName& table) const {
  tables_.remove("unsettled", {{"target_server", reader_.target_id},
                               {"set_name", reader_.set_name},
                               {"target_owner", table.schema},
                               {"target_table", table.table}});
}

}  // namespace synchpoint::apply
