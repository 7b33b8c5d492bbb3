#include "apply/replica/judge.hpp"

#include "apply/read/change_queries.hpp"
#include "apply/replica/link.hpp"
#include "apply/replica/transition.hpp"
#include "apply/replica/unsettled.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

// When the master's rows were last written, for the resolver that lets the latest commit win. That
// is the time at a replica for a row that was uploaded, which ibmsnap_row_times keeps; and
// otherwise that of its change in the master's CD table.
struct RowTime {
  Image row;  // as the master gives it
  Timestamp time;
};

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

// By their keys. The rows are of one table. One whose change is pruned, or not yet captured, has
// none.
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

using Mark = Doubt::Rejection;

// Such a change is as good on any row, so it builds on none and none builds on it.
bool only_counts(const Edit& edit) {
  if (!edit.before.exists() || !edit.after.exists()) return false;
  const ReplicaTable& table = edit.table();
  const Columns& additive = table.at_master().additive;
  return !additive.empty() && !any_of(table.changed_columns(edit), [&](size_t column) {
    return !contains(additive, column) && !table.master().column(column).generation;
  });
}

// The master's own cascade may have done what the replica's did.
bool only_follows_parent(const Edit& edit) {
  const MasterTable& table = edit.table().at_master();
  return edit.before.exists() && edit.after.exists() &&
         !any_of(edit.table().changed_columns(edit),
                 [&](size_t column) { return !table.refers_by(column); });
}

bool lets_latest_win(const ReplicaTable& table) {
  return table.member().resolver.kind == Resolver::Kind::Latest;
}

}  // namespace

Judge::Judge(const JudgeInputs& inputs, Writes writes, std::optional<Rejection> forced)
    : inputs_(inputs),
      unsettled_(*inputs.master.connection, inputs.reader),
      forced_(std::move(forced)) {
  lock_rows(writes);
  edits_.reserve(writes.size());
  while (!writes.empty()) {
    size_t count = 1;
    while (count < writes.size() && writes[count].is_of_one_unit_with(writes.front())) ++count;
    judge_unit(writes.first(count));
    writes = writes.subspan(count);
  }
}

void Judge::lock_rows(Writes writes) {
  Images keys;
  std::vector<Digest> digests;
  rows_.reserve(writes.size());
  for (const Write& write : writes) {
    for (const Image* key : {&write.edit.before, &write.edit.after}) {
      if (rows_.try_emplace(key->key(), RowState{key->absent()}).second) keys.push_back(*key);
    }
    for (const Digest parent : parent_keys(write.edit.after)) digests.push_back(parent);
  }
  for (const Image& key : keys) digests.push_back(key.key());
  const Found found = find_rows(keys, &ReplicaTable::master, Locking::ForUpdate);
  stored_ = unsettled_.find(digests);
  for (auto& [key, state] : rows_) {
    state.master = found.under(state.master);
    if (const auto doubt = stored_.find(key); doubt != stored_.end()) state.doubt = doubt->second;
  }
  if (any_of(found.rows, [this](auto& entry) { return !rows_.contains(entry.first); }))
    find_respelt_rows(writes);
}

// The master has spelt some keys in its own way, and the replica has yet to hear of that.
void Judge::find_respelt_rows(Writes writes) {
  std::unordered_set<Digest> asked;
  for (const Write& write : writes) {
    const Image& key = write.edit.before;
    Image& master = state_of(key).master;
    if (asked.insert(key.key()).second && key.exists() && !master.exists())
      master = key.table().master().find_however_spelt(key);
    asked.insert(write.edit.after.key());
  }
}

std::vector<Digest> Judge::parent_keys(const Image& row) const {
  std::vector<Digest> keys;
  for (const MasterTable::Parent& parent : row.table().at_master().parents) {
    const auto member = inputs_.parents.find(parent.table);
    ReplicaTable* table =
        row.exists() && member != inputs_.parents.end() ? member->second.get() : nullptr;
    if (table == nullptr || table->key_width() != parent.columns.size()) continue;
    RowBatch values(parent.columns.size());
    for (size_t column = 0; column < values.width(); ++column) {
      const std::string* name =
          find_by(parent.key, std::identity(), table->master().column(column).name);
      values.add(name == nullptr ? std::nullopt
                                 : row.values()[parent.columns.at(name - parent.key.data())]);
    }
    keys.push_back(table->key_of(values[0]));
  }
  return keys;
}

// A write that loses is taken all the same, so that those after it show their own conflicts.
void Judge::judge_unit(Writes unit) {
  std::vector<Finding> findings;
  undo_.clear();
  for (const Write& write : unit) accept(write, findings.emplace_back(examine(write)));
  if (forced_ || any_of(findings, &Finding::loses)) return reject(unit, findings);
  for (size_t index = 0; index < unit.size(); ++index) {
    Finding& finding = findings[index];
    if (finding.conflict) {
      conflicts_.push_back({&unit[index], *finding.conflict, RejectionCode::Accepted,
                            finding.edit.before, finding.edit.after, finding.detail});
    }
    edits_.push_back(std::move(finding.edit));
  }
}

Judge::Finding Judge::examine(const Write& write) {
  Finding finding = examine_row(write);
  const auto& [before, after] = finding.edit;
  if (finding.loses || !before.exists() || after.exists() ||
      !before.table().registration().detects_conflicts)
    return finding;
  const auto unseen = inputs_.cascades->unseen_by(write, before);
  if (!unseen) return finding;
  return {finding.edit, ConflictType::Cascade, true,
          fmt::format("it would cascade to rows of {} that the replica had not seen",
                      to_string(*unseen))};
}

Judge::Finding Judge::examine_row(const Write& write) {
  const Image master = state_of(write.edit.before).master;
  const Edit edit = with_masters_values(write.edit, master);
  ReplicaTable& table = edit.table();
  const bool detects = table.registration().detects_conflicts;
  const Edit as_given{master.exists() ? master : edit.after.absent(), edit.after};

  if (write.operation == Operation::Truncate) return {as_given, ConflictType::Truncate, true};
  if (detects && depends_on_rejected(write)) return {as_given, ConflictType::Dependent, true};
  if (edit.moves_key() && state_of(edit.after).master.exists()) {
    const Image& there = state_of(edit.after).master;
    if (!master.exists() && there.digest() == edit.after.digest() && only_follows_parent(edit))
      return {{there, there}};
    return {as_given, ConflictType::Unique, true, "the master has a row with its new key"};
  }
  if (const auto conflict = detects ? conflict_of(write, edit) : std::nullopt) {
    Resolution resolution = resolve({edit, master}, write.time);
    Image row = resolution.row.value_or(edit.after);
    if (!row.exists()) row = master.absent();
    return {{master.exists() ? master : row.absent(), row},
            conflict,
            !resolution.row,
            std::move(resolution.detail)};
  }
  if (master.digest() == edit.before.digest() || !master.exists() || !edit.before.exists() ||
      !edit.after.exists())
    return {as_given};
  return {{master, rebased({edit, master})}};
}

bool Judge::depends_on_rejected(const Write& write) {
  const std::optional<Doubt>& own = state_of(write.edit.before).doubt;
  if (own && own->replica == write.edit.before.digest() &&
      (own->rejection == Mark::Insert ||
       (own->rejection == Mark::Update && !only_counts(write.edit))))
    return true;
  return any_of(parent_keys(write.edit.after), [&](Digest key) {
    const auto state = rows_.find(key);
    const auto stored = stored_.find(key);
    const Doubt parent = state != rows_.end()      ? state->second.doubt.value_or(Doubt())
                         : stored != stored_.end() ? stored->second
                                                   : Doubt();
    if (parent.rejection != Mark::Undone) return parent.rejection == Mark::Insert;
    const auto undone = inputs_.tracers.find(parent.tracer.value_or(""));
    return undone != inputs_.tracers.end() &&
           write.position <= undone->second.value_or(write.position);
  });
}

// Two updates to the same values are a conflict, or one of two decrements would be lost.
std::optional<ConflictType> Judge::conflict_of(const Write& write, const Edit& edit) {
  const auto& [master, doubt, written] = state_of(edit.before);
  const bool corresponds =
      doubt && doubt->replica == write.edit.before.digest() && doubt->master == master.digest();
  if (master.digest() == edit.before.digest() || corresponds) return std::nullopt;
  if (!edit.before.exists()) return ConflictType::InsertInsert;
  if (!edit.after.exists())
    return master.exists() ? std::optional(ConflictType::DeleteUpdate) : std::nullopt;
  if (!master.exists()) return ConflictType::UpdateDelete;
  if (edit.is_idle() || (master.digest() == edit.after.digest() && only_follows_parent(edit)))
    return std::nullopt;
  return ConflictType::UpdateUpdate;
}

Resolution Judge::resolve(const Dispute& dispute, Timestamp written) {
  const auto& [edit, master] = dispute;
  using Kind = Resolver::Kind;
  switch (master.table().member().resolver.kind) {
    case Kind::Master: return {};
    case Kind::Replica: return {edit.after};
    case Kind::Merge:
    case Kind::Additive: return merge_columns(dispute);
    case Kind::Sql: return ask_user_query(*inputs_.master.connection, dispute);
    case Kind::Latest: break;
  }
  const std::optional<Timestamp> time = time_of(master);
  if (!time)
    return {std::nullopt, "the change that wrote the master's row is pruned, or not yet captured"};
  return {written > *time ? std::optional(edit.after) : std::nullopt,
          "the master's row was written at " + synchpoint::to_string(*time)};
}

std::optional<Timestamp> Judge::time_of(const Image& master) {
  if (const auto written = state_of(master).written) return written;
  const auto [times, is_new] = times_.try_emplace(&master.table());
  if (is_new) {
    Images rows;
    for (const auto& [key, state] : rows_) {
      if (&state.master.table() == &master.table()) rows.push_back(state.master);
    }
    // As they were before this unit, should that be rejected.
    for (const auto& [state, earlier] : undo_) {
      if (Image* row = earlier.written ? nullptr : find_by(rows, &Image::key, earlier.master.key()))
        *row = earlier.master;
    }
    times->second = read_row_times(inputs_.source, *inputs_.master.connection, rows);
  }
  const auto found = times->second.find(master.key());
  return found == times->second.end() ? std::nullopt : std::optional(found->second);
}

void Judge::change(const Image& key, RowState next) {
  RowState& state = state_of(key);
  undo_.emplace_back(&state, std::exchange(state, std::move(next)));
}

void Judge::accept(const Write& write, const Finding& finding) {
  const Edit& edit = write.edit;
  const Image& row = finding.edit.after;
  if (write.operation == Operation::Truncate) return;
  if (edit.moves_key())
    change(edit.before, {edit.before.absent(), Doubt{.replica = kNoRow}, write.time});
  const bool is_new_row = row.key() == edit.after.key();
  // A row that the master has kept against the replica's is still not the one that it builds on.
  const bool stands_for_it =
      !finding.conflict &&
      (!edit.is_idle() || state_of(edit.after).master.digest() == edit.after.digest());
  Doubt doubt{.replica = edit.after.digest()};
  if (stands_for_it) doubt.master = row.digest();
  const auto written =
      finding.edit.is_idle() && !finding.conflict ? state_of(edit.after).written : write.time;
  change(edit.after, {is_new_row ? row : edit.after.absent(), doubt, written});
}

void Judge::reject(Writes unit, const std::vector<Finding>& findings) {
  std::for_each(undo_.rbegin(), undo_.rend(), [](const auto& undo) { *undo.first = undo.second; });
  const auto loses_by = [&findings](auto is_of_kind) {
    return any_of(findings, [&](const Finding& each) {
      return each.loses && is_of_kind(each.conflict.value());
    });
  };
  rejection_ = forced_ ? forced_->code
               : loses_by([](auto type) {
                   return type != ConflictType::Dependent && type != ConflictType::Unique;
                 })
                   ? RejectionCode::Conflict
               : loses_by([](auto type) { return type == ConflictType::Dependent; })
                   ? RejectionCode::Dependent
                   : RejectionCode::Constraint;
  for (size_t index = 0; index < unit.size(); ++index) {
    const Write& write = unit[index];
    const Finding& finding = findings[index];
    const Image& master = state_of(write.edit.before).master;
    Conflict conflict{&write, ConflictType::Transaction, *rejection_, master, master};
    if (finding.loses) {
      conflict.type = finding.conflict.value();
      conflict.detail = finding.detail;
    } else if (forced_ && (forced_->table == nullptr || forced_->table == &master.table())) {
      conflict.type = forced_->type;
      conflict.detail = forced_->detail;
    }
    conflicts_.push_back(std::move(conflict));
    taint(write, finding);
  }
}

void Judge::taint(const Write& write, const Finding& finding) {
  if (write.operation == Operation::Truncate) return;
  const auto mark = [&](const Image& row, bool is_new) {
    RowState& state = state_of(row);
    const Mark earlier = state.doubt && state.doubt->replica == write.edit.before.digest()
                             ? state.doubt->rejection
                             : Mark::None;
    // The replica's next change to the row may be later than the master's.
    const bool was_too_early = finding.loses && finding.conflict != ConflictType::Dependent &&
                               lets_latest_win(row.table());
    Mark next = Mark::Update;
    if (earlier == Mark::Insert || (is_new && state.master.digest() != row.digest()))
      next = Mark::Insert;
    if (was_too_early && next == Mark::Update) next = Mark::None;
    if (only_counts(write.edit)) next = earlier == Mark::Undone ? Mark::None : earlier;
    state.doubt = Doubt{next, row.digest()};
  };
  const Edit& edit = write.edit;
  if (edit.moves_key()) mark(edit.before.absent(), false);
  mark(edit.after, edit.moves_key() || !edit.before.exists());
}

// Triggers, defaults and the master's types may have made other rows of those that were written.
void Judge::look_again() {
  Images keys;
  for (const auto& [key, state] : rows_) {
    if (state.doubt && state.doubt->rejection == Mark::None) keys.push_back(state.master);
  }
  const Found found = find_rows(keys, &ReplicaTable::master, Locking::None);
  for (const Image& key : keys) {
    RowState& state = state_of(key);
    Doubt& doubt = state.doubt.value();
    state.master = found.under(key);
    if (doubt.master) doubt.master = state.master.digest();
    if (key.exists() && !state.master.exists()) doubt.master.reset();
    if (doubt.replica == found.shown_under(key).digest()) state.doubt.reset();
  }
  // The master has spelt their keys in its own way.
  for (const auto& [key, row] : found.rows)
    rows_.try_emplace(key, RowState{row, Doubt{.replica = kNoRow}});
}

void Judge::record() {
  const size_t judged = rows_.size();
  look_again();
  if (rows_.size() > judged)
    stored_.merge(unsettled_.find(map_to(rows_, [](auto& entry) { return entry.first; })));
  std::vector<Digest> outdated;
  std::vector<UnsettledRows::Entry> entries;
  std::vector<RowTime> times;
  for (const auto& [key, state] : rows_) {
    if (state.written && lets_latest_win(state.master.table()))
      times.push_back({state.master, *state.written});
    const auto stored = stored_.find(key);
    if (stored != stored_.end() && state.doubt == stored->second) continue;
    if (stored != stored_.end()) outdated.push_back(key);
    if (state.doubt) entries.push_back(UnsettledRows::entry_for(state.master, *state.doubt));
  }
  unsettled_.erase(outdated);
  unsettled_.insert(entries);
  save_row_times(*inputs_.master.connection, times);
  record_conflicts(*inputs_.master.connection, inputs_.reader, conflicts_);
}

}  // namespace synchpoint::apply
