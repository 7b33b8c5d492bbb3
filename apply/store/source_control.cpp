#include "apply/store/source_control.hpp"

#include "common/base/ranges.hpp"
#include "common/control/change_tables.hpp"

namespace synchpoint::apply {
namespace {

bool has_prune_rows(const Member& member) {
  return !member.refresh_only && (member.state != MemberState::Parked ||
                                  member.recorded_synchpoint || !member.kind->starts_full());
}

ControlTables::Assignments with_member(ControlTables::Assignments key, const MemberId& member) {
  key.insert(key.end(), {{"target_owner", member.target.schema},
                         {"target_table", member.target.table},
                         {"member_number", member.number}});
  return key;
}

void add_row_to(PruneControl& rows, int64_t map_id, std::optional<Position> start, bool requested) {
  const bool all_started = start && (rows.start || rows.map_ids.empty());
  rows.start = all_started ? std::max(rows.start, start) : std::nullopt;
  rows.start_requested = rows.start_requested || requested;
  rows.map_ids.push_back(map_id);
}

}  // namespace

ControlTables::Assignments SourceControl::set_key(const Reader& reader) {
  return {{"target_server", reader.target_id}, {"set_name", reader.set_name}};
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
  return first_unit_where(tables_.connection(), std::max(started, applied), {INT64_MAX}, condition);
}

std::optional<Position> SourceControl::last_where(Position after, Position through,
                                                  const std::string& condition) const {
  return last_unit_where(tables_.connection(), after, through, condition);
}

PruneControls SourceControl::enrol(const Reader& reader, const std::vector<Member>& members) const {
  if (!prune_point(reader)) {
    tables_.insert("prune_set", {{"target_server", reader.target_id},
                                 {"apply_qual", reader.qualifier},
                                 {"set_name", reader.set_name},
                                 {"target_label", reader.target_label},
                                 {"report_time", current_time()}});
  }
  tables_.execute(
      "UPDATE {prune_set} SET report_time = ?, expire_time = NULL WHERE target_server = ? AND "
      "set_name = ? AND expire_time IS NOT NULL",
      {current_time(), reader.target_id, reader.set_name});
  std::map<std::pair<MemberId, size_t>, const Member*> missing;  // by member and table
  for (const Member& member : members) {
    for (size_t number = 0; has_prune_rows(member) && number < member.source_tables().size();
         ++number) {
      missing[{member.id(), number}] = &member;
    }
  }
  // Before the rows, so that a signal which is answered meanwhile shows in one or the other.
  const Strings pending = pending_starts();
  PruneControls rows;
  bool detail_has_changed = false;
  for (const Row row : tables_.select(
           "pruncntl",
           "map_id, target_owner, target_table, member_number, "
           "table_number, source_owner, source_table, row_detail, store_need, synchpoint",
           set_key(reader))) {
    Fields fields(row);
    const int64_t map_id = fields.integer();
    const MemberId id{fields.table_name(), fields.small_integer()};
    const size_t number = fields.integer();
    const TableName table = fields.table_name();
    const RowDetail detail = row_detail_coded(fields.code<char>());
    const auto need = fields.code<StoreNeed>();
    const auto wanted = missing.find({id, number});
    // Capture keeps the name of a renamed table up to date, but a view may come to read another.
    if (wanted == missing.end() ||
        (!wanted->second->view_tables.empty() && wanted->second->view_tables[number] != table)) {
      tables_.remove("pruncntl", {{"map_id", map_id}});
      detail_has_changed = detail_has_changed || detail != RowDetail::Key;
      continue;
    }
    const Member& member = *wanted->second;
    if (member.view_tables.empty() && member.source != table && point_at_source(map_id, member))
      detail_has_changed = true;
    if (member.row_detail.value_or(detail) != detail) {
      tables_.update("pruncntl", {{"row_detail", code_of(member.row_detail.value())}},
                     {{"map_id", map_id}});
      detail_has_changed = true;
    }
    if (member.store_need != need)
      tables_.update("pruncntl", {{"store_need", member.store_need}}, {{"map_id", map_id}});
    missing.erase(wanted);
    add_row_to(rows[id], map_id, fields.optional(&Fields::position), contains(pending, row[0]));
  }
  if (detail_has_changed) request_detail();
  std::erase_if(missing,
                [](const auto& entry) { return entry.second->state == MemberState::Dropped; });
  for (const auto& [place, member] : missing) {
    const TableName table = member->source_tables()[place.second];
    ControlTables::Assignments values = with_member(set_key(reader), place.first);
    values.insert(values.end(), {{"apply_qual", reader.qualifier},
                                 {"table_number", place.second},
                                 {"store_need", member->store_need},
                                 {"source_owner", table.schema},
                                 {"source_table", table.table}});
    if (member->row_detail) values.push_back({"row_detail", code_of(*member->row_detail)});
    tables_.insert("pruncntl", values);
  }
  if (!missing.empty()) return enrol(reader, members);
  keep_for_histories(reader, members);
  return rows;
}

// Unless it is the member that has yet to learn of a rename.
bool SourceControl::point_at_source(int64_t map_id, const Member& member) const {
  const auto& [owner, table] = member.source;
  return tables_.execute(
             "UPDATE {pruncntl} SET source_owner = ?, source_table = ? WHERE map_id = ? AND EXISTS "
             "(SELECT 1 FROM {register} r WHERE r.registration_id = ? AND r.source_owner = ? AND "
             "r.source_table = ?)",
             {owner, table, map_id, member.registration_id, owner, table}) > 0;
}

bool SourceControl::enrol_and_start(const Reader& reader,
                                    const std::vector<Member>& members) const {
  bool started = true;
  for (const auto& [member, rows] : enrol(reader, members)) {
    if (!rows.start && !rows.start_requested) request_start(rows);
    started = started && rows.start;
  }
  return started;
}

void SourceControl::keep_for_histories(const Reader& reader,
                                       const std::vector<Member>& members) const {
  std::optional<Position> running;
  std::map<MemberId, Position> parked;
  for (const Member& member : members) {
    if (!member.keeps_changes() || !has_prune_rows(member) || reader.allow_expiry) continue;
    const Position recorded = member.recorded_synchpoint.value_or(Position());
    if (member.state == MemberState::Parked) {
      parked[member.id()] = recorded;
    } else {
      running = std::min(recorded, running.value_or(recorded));
    }
  }
  // Only where it differs, so as not to lock the rows that Capture is answering.
  const auto keep = [&](std::optional<Position> position, const std::string& condition,
                        const Params& more) {
    Params values{position, reader.target_id, reader.set_name, position.value_or(Position{-1})};
    values.insert(values.end(), more.begin(), more.end());
    tables_.execute(
        "UPDATE {pruncntl} SET kept_synchpoint = ? WHERE target_server = ? AND set_name = ? AND "
        "COALESCE(kept_synchpoint, -1) <> ?" +
            condition,
        values);
  };
  const std::string is_member = "(target_owner = ? AND target_table = ? AND member_number = ?)";
  std::string not_parked;
  Params all_parked;
  for (const auto& [member, recorded] : parked) {
    const Params key{member.target.schema, member.target.table, member.number};
    keep(recorded, " AND " + is_member, key);
    not_parked += " AND NOT " + is_member;
    all_parked.insert(all_parked.end(), key.begin(), key.end());
  }
  keep(running, not_parked, all_parked);
}

void SourceControl::rename_target(const Reader& reader, const MemberId& from,
                                  const TableName& to) const {
  tables_.update("pruncntl", {{"target_owner", to.schema}, {"target_table", to.table}},
                 with_member(set_key(reader), from));
}

void SourceControl::remove_readers(const ControlTables::Assignments& key) const {
  const bool needed_detail = !tables_.select("pruncntl", "1", key, "AND row_detail <> 'K'").empty();
  for (const char* table : {"pruncntl", "prune_set"}) tables_.remove(table, key);
  if (needed_detail) request_detail();
}

void SourceControl::withdraw(const Reader& reader) const { remove_readers(set_key(reader)); }

void SourceControl::withdraw_all_sets(const std::string& target_id) const {
  remove_readers({{"target_server", target_id}});
}

std::optional<PrunePoint> SourceControl::prune_point(const Reader& reader) const {
  const RowBatch rows = tables_.select("prune_set", "synchpoint, load_tracer", set_key(reader));
  if (rows.empty()) return std::nullopt;
  Fields fields(rows[0]);
  return PrunePoint{fields.optional(&Fields::position), fields.optional(&Fields::text)};
}

bool SourceControl::save_prune_point(const Reader& reader, const SubscriptionSet& set) const {
  return tables_.update("prune_set",
                        {{"synchpoint", set.synchpoint},
                         {"synchtime", set.synchtime},
                         {"report_time", current_time()},
                         {"expire_time", std::nullopt},
                         {"fail_time", std::nullopt}},
                        set_key(reader)) > 0;
}

void SourceControl::hold_from(const Reader& reader, Position position) const {
  for (const char* table : {"pruncntl", "prune_set"}) {
    tables_.update(table, {{"synchpoint", position}, {"synchtime", current_time()}},
                   set_key(reader));
  }
}

}  // namespace synchpoint::apply
