#include "apply/replica/conflict.hpp"

#include <array>

#include "apply/replica/replica_table.hpp"

namespace synchpoint::apply {
namespace {

const char* name_of(ConflictType type) {
  constexpr std::array kNames{"update-update", "update-delete", "delete-update", "insert-insert",
                              "unique",        "foreign-key",   "value",         "truncate",
                              "dependent",     "transaction",   "cascade"};
  return kNames.at(static_cast<size_t>(type));
}

const char* outcome_of(const Conflict& conflict) {
  if (conflict.code != RejectionCode::Accepted) return "rejected";
  return conflict.final_row.digest() == conflict.write->edit.after.digest() ? "replica" : "merged";
}

constexpr const char* kRejectedUnits =
    "count(DISTINCT CASE WHEN rej_code = '0' THEN NULL WHEN replica_unit = 0 THEN "
    "-replica_commitseq ELSE replica_unit END)";

}  // namespace

void record_conflicts(Connection& master, const Reader& reader,
                      const std::vector<Conflict>& conflicts) {
  if (conflicts.empty()) return;
  const Strings names{
      "conflict_time", "target_server", "target_label",      "set_name",          "source_owner",
      "source_table",  "row_key",       "replica_commitseq", "replica_intentseq", "replica_unit",
      "replica_time",  "operation",     "conflict_type",     "resolver",          "outcome",
      "rej_code",      "before_image",  "replica_image",     "master_image",      "final_image",
      "detail"};
  const Timestamp now = current_time();
  RowBatch rows(names.size());
  for (const Conflict& conflict : conflicts) {
    const Write& write = *conflict.write;
    const ReplicaTable& table = write.edit.table();
    const TableName& name = table.registration().source;
    const Param key = write.operation == Operation::Truncate
                          ? Param(std::nullopt)
                          : to_json(write.edit.before, table.key_width());
    add_row(rows, {now,
                   reader.target_id,
                   reader.target_label,
                   reader.set_name,
                   name.schema,
                   name.table,
                   key,
                   write.position,
                   write.intent,
                   write.unit,
                   write.time,
                   static_cast<char>(write.operation),
                   name_of(conflict.type),
                   table.member().resolver.name(),
                   outcome_of(conflict),
                   static_cast<char>(conflict.code),
                   to_json(write.edit.before),
                   to_json(write.edit.after),
                   to_json(conflict.master),
                   to_json(conflict.final_row),
                   conflict.detail ? Param(storable(*conflict.detail)) : std::nullopt});
  }
  master.insert({ControlTables(master).expand("{conflicts}"), names}, rows);
}

Verdicts read_verdicts(Connection& master, const Reader& reader, Timestamp since, Position after,
                       Position through) {
  const auto select = [&](std::string_view columns, std::string_view tail) {
    return ControlTables(master).query(
        fmt::format("SELECT {} FROM {{conflicts}} WHERE target_server = ? AND set_name = ? AND "
                    "replica_commitseq > ? AND replica_commitseq <= ? AND conflict_time >= ? {}",
                    columns, tail),
        {reader.target_id, reader.set_name, after, through, since});
  };
  Verdicts verdicts;
  verdicts.rejected_units = Fields(select(kRejectedUnits, "")[0]).integer();
  for (const Row row : select("replica_commitseq, count(*), min(NULLIF(rej_code, '0'))",
                              "GROUP BY replica_commitseq")) {
    Fields fields(row);
    const Position position = fields.position();
    verdicts.conflicts += fields.integer();

    if (const auto code = fields.optional(&Fields::code<RejectionCode>))
      verdicts.codes[position] = *code;
  }
  if (verdicts.codes.empty()) return verdicts;
  verdicts.truncated = map_to(select("DISTINCT source_owner, source_table", "AND operation = 'T'"),
                              [](Row row) { return Fields(row).table_name(); });
  return verdicts;
}

int64_t count_rejected_units(Connection& master, const std::string& target_id,
                             const std::string& set_name) {
  return Fields(ControlTables(master).select("conflicts", kRejectedUnits,
                                             {{"target_server", target_id},
                                              {"set_name", set_name},
                                              {"acknowledged", false}})[0])
      .integer();
}

}  // namespace synchpoint::apply
