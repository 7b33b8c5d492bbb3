#include "apply/control/source_control.hpp"

#include "common/control/layout.hpp"
#include "common/db/transaction.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

ControlTables::Assignments set_key(const Reader& reader) {
  return {{"target_server", reader.target_id}, {"set_name", reader.set_name}};
}

}  // namespace

SourceProgress SourceControl::progress() const {
  const RowBatch rows = tables_.query(
      "SELECT g.arch_level, r.source_id, r.epoch, r.register_level, g.synchpoint "
      "FROM {restart} r, {register} g WHERE g.registration_id = 0");
  if (rows.empty())
    throw Failure("the control tables of {} are incomplete", source_.address().label());
  Fields fields(rows[0]);
  require_known_level(source_, fields.integer());
  return {fields.text(), fields.text(), fields.integer(), fields.position()};
}

std::vector<CaptureCommit> SourceControl::commits_from(Position position, int limit) const {
  const RowBatch rows = tables_.query(
      fmt::format("SELECT first_synchpoint, synchpoint, synchtime, token, cd_bytes FROM "
                  "{{capcommit}} WHERE synchpoint >= ? ORDER BY synchpoint LIMIT {}",
                  limit),
      {position});
  return map_to(rows, [](Row row) {
    Fields fields(row);
    return CaptureCommit{fields.position(), fields.position(), fields.time(), fields.text(),
                         fields.integer()};
  });
}

std::optional<Timestamp> SourceControl::commit_time(Position position) const {
  const RowBatch rows =
      tables_.select("uow", "ibmsnap_logmarker", {{"ibmsnap_commitseq", position}});
  return rows.empty() ? std::nullopt : std::optional(Fields(rows[0]).time());
}

std::optional<Position> SourceControl::first_after(Position from, Position to,
                                                   Timestamp time) const {
  return tables_.query_position(
      "SELECT min(ibmsnap_commitseq) FROM {uow} WHERE ibmsnap_commitseq > ? "
      "AND ibmsnap_commitseq <= ? AND ibmsnap_logmarker > ?",
      {from, to, time});
}

std::optional<Position> SourceControl::first_beyond(Position from, Position to,
                                                    std::chrono::minutes span) const {
  const auto first = first_after(from, to, Timestamp());
  const auto start = first ? commit_time(*first) : std::nullopt;
  return start ? first_after(*first, to, *start + span) : std::nullopt;
}

std::optional<Position> SourceControl::first_held_where(const Reader& reader,
                                                        const std::string& condition) const {
  const Position started =
      Fields(tables_.select("pruncntl", "min(synchpoint)", set_key(reader))[0]).position();
  const Position applied = prune_point(reader).value_or(PrunePoint()).synchpoint.value_or(started);
  return tables_.query_position(
      "SELECT min(ibmsnap_commitseq) FROM {uow} WHERE ibmsnap_commitseq > ? AND " + condition,
      {std::max(started, applied)});
}

std::map<TableName, PruneControl> SourceControl::enrol(const Reader& reader,
                                                       const std::vector<Member>& members) const {
  if (!prune_point(reader)) {
    tables_.insert("prune_set", {{"target_server", reader.target_id},
                                 {"apply_qual", reader.qualifier},
                                 {"set_name", reader.set_name},
                                 {"target_label", reader.target_label}});
  }
  std::map<TableName, const Member*> missing;
  for (const Member& member : members) {
    if (!member.is_set_aside()) missing[member.target] = &member;
  }
  // Before the rows, so that a signal which is answered meanwhile shows in one or the other.
  const Strings pending =
      source_.query_column(tables_.expand("SELECT signal_input_in FROM {signal} WHERE signal_state "
                                          "= 'P' AND signal_subtype = 'CAPSTART'"));
  std::map<TableName, PruneControl> rows;
  for (const Row row : tables_.select("pruncntl", "target_owner, target_table, map_id, synchpoint",
                                      set_key(reader))) {
    Fields fields(row);
    const TableName target = fields.table_name();
    const PruneControl control{fields.integer(), fields.optional(&Fields::position),
                               contains(pending, row[2])};
    const auto reads_it = [&target](const Member& member) {
      return member.target == target && member.state != MemberState::Parked;
    };
    if (missing.erase(target) > 0 || any_of(members, reads_it)) {
      rows[target] = control;
    } else {
      tables_.remove("pruncntl", {{"map_id", control.map_id}});
    }
  }
  for (const auto& [target, member] : missing) {
    tables_.insert("pruncntl", {{"target_server", reader.target_id},
                                {"apply_qual", reader.qualifier},
                                {"set_name", reader.set_name},
                                {"target_owner", target.schema},
                                {"target_table", target.table},
                                {"source_owner", member->source.schema},
                                {"source_table", member->source.table}});
  }
  return missing.empty() ? rows : enrol(reader, members);
}

void SourceControl::rename_target(const Reader& reader, const TableName& from,
                                  const TableName& to) const {
  ControlTables::Assignments key = set_key(reader);
  key.insert(key.end(), {{"target_owner", from.schema}, {"target_table", from.table}});
  tables_.update("pruncntl", {{"target_owner", to.schema}, {"target_table", to.table}}, key);
}

void SourceControl::withdraw(const Reader& reader) const {
  tables_.remove("pruncntl", set_key(reader));
  tables_.remove("prune_set", set_key(reader));
}

void SourceControl::withdraw_all_sets(const std::string& target_id) const {
  for (const char* table : {"pruncntl", "prune_set"})
    tables_.remove(table, {{"target_server", target_id}});
}

void SourceControl::request_start(int64_t map_id) const {
  tables_.insert(
      "signal",
      {{"signal_type", "CMD"}, {"signal_subtype", "CAPSTART"}, {"signal_input_in", map_id}});
}

std::optional<PrunePoint> SourceControl::prune_point(const Reader& reader) const {
  const RowBatch rows = tables_.select("prune_set", "synchpoint, load_tracer", set_key(reader));
  if (rows.empty()) return std::nullopt;
  Fields fields(rows[0]);
  return PrunePoint{fields.optional(&Fields::position), fields.optional(&Fields::text)};
}

bool SourceControl::save_prune_point(const Reader& reader, const SubscriptionSet& set) const {
  return tables_.update("prune_set", {{"synchpoint", set.synchpoint}, {"synchtime", set.synchtime}},
                        set_key(reader)) > 0;
}

void SourceControl::hold_from(const Reader& reader, Position position) const {
  for (const char* table : {"pruncntl", "prune_set"}) {
    tables_.update(table, {{"synchpoint", position}, {"synchtime", current_time()}},
                   set_key(reader));
  }
}

std::string SourceControl::send_tracer() const {
  std::string token = random_token();
  tables_.insert(
      "signal",
      {{"signal_type", "USER"}, {"signal_subtype", "TRACER"}, {"signal_input_in", token}});
  return token;
}

std::string SourceControl::send_load_tracer(const Reader& reader) const {
  Transaction transaction(source_);
  std::string token = send_tracer();
  tables_.update("prune_set", {{"load_tracer", token}}, set_key(reader));
  transaction.commit();
  return token;
}

TracerState SourceControl::tracer(const std::string& token) const {
  const RowBatch rows = tables_.select("signal", "signal_lsn", {{"signal_input_in", token}});
  if (rows.empty()) return {};
  return {true, Fields(rows[0]).optional(&Fields::position)};
}

bool SourceControl::capture_is_running() const {
  return source_.dialect().try_lock(source_, kCaptureLock) == nullptr;
}

}  // namespace synchpoint::apply
