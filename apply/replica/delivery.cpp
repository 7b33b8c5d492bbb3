#include "apply/replica/delivery.hpp"

#include "apply/model/member_error.hpp"
#include "apply/replica/edit_writer.hpp"
#include "apply/replica/key_series.hpp"
#include "apply/replica/unit_finder.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

// Those of RAISE and SIGNAL, and the classes that no server or driver has taken.
bool is_users_own(const std::string& sqlstate) {
  if (sqlstate.starts_with("45")) return true;
  return !sqlstate.empty() && sqlstate.front() >= 'A' &&
         !contains(Strings{"F0", "HV", "HY", "IM", "S1", "XX"}, sqlstate.substr(0, 2));
}

// Empty unless the error is the master's answer to the rows themselves.
std::optional<ConflictType> refusal_of(const DatabaseError& error) {
  if (error.fault() == Fault::UniqueViolation) return ConflictType::Unique;
  if (error.fault() == Fault::ForeignKeyViolation) return ConflictType::ForeignKey;

  return error.fault() == Fault::BadValue || is_users_own(error.sqlstate())
             ? std::optional(ConflictType::Value)
             : std::nullopt;
}

// REPLACE is logged as deletes and an insert. Deleting the row would fire the master's cascades.
void join_with_its_delete(std::vector<Write>& writes) {
  Write& insert = writes.back();
  for (auto earlier = writes.rbegin() + 1;
       earlier != writes.rend() && earlier->operation == Operation::Delete &&
       earlier->is_of_one_unit_with(insert);
       ++earlier) {
    if (earlier->edit.before.key() != insert.edit.after.key()) continue;
    insert.edit.before = earlier->edit.before;
    insert.operation = Operation::Update;
    writes.erase(std::next(earlier).base());
    return;
  }
}

bool takes_step(const Edit& edit) {
  const ReplicaTable& table = edit.table();
  const Columns& additive = table.at_master().additive;
  return !additive.empty() && edit.before.exists() && edit.after.exists() &&
         any_of(table.changed_columns(edit),
                [&additive](size_t column) { return contains(additive, column); });
}

// A trigger may move a counter between the judging of a step and its turn.
void write_in_turn(std::span<const Edit> edits) {
  size_t written = 0;
  bool has_fired = false;
  for (size_t index = 0; index < edits.size(); ++index) {
    const Edit& edit = edits[index];
    if (has_fired && takes_step(edit)) {
      write_in_order(edits.subspan(written, index - written), &ReplicaTable::master);
      const Image now = edit.table().master().find_however_spelt(edit.before);
      const Edit step = now.exists() ? Edit{now, rebased({edit, now})} : edit;
      write_in_order({&step, 1}, &ReplicaTable::master);
      written = index + 1;
    }
    has_fired = has_fired || edit.table().master().fires_triggers();
  }
  write_in_order(edits.subspan(written), &ReplicaTable::master);
}

// A ChangeStream that knows each change's unit.
class UnitStream : public ChangeStream {
 public:
  using Unit = std::pair<int64_t, Position>;  // the position only of a transaction

  explicit UnitStream(const std::vector<const MemberChanges*>& members) : ChangeStream(members) {
    look();
  }

  void next() {
    advance();
    look();
  }
  // Of the next change, if there is one.
  std::optional<Unit> unit() const { return unit_; }
  Timestamp time() const { return time_; }

 private:
  void look() {
    if (ended()) return unit_.reset();
    const Change change = current();
    time_ = parse_timestamp(change.provenance()[1].value_or(""));
    const auto span = parse_integer(change.provenance()[2].value_or(""));
    unit_ =
        span ? Unit{finder_.unit_of(position().value + change.order().second - 1, *span, time_), {}}
             : Unit{0, position()};
  }

  UnitFinder finder_;
  std::optional<Unit> unit_;
  Timestamp time_;
};

class Delivery {
 public:
  Delivery(const JudgeInputs& inputs, const std::vector<TableChanges>& tables, bool in_order)
      : inputs_(inputs),
        tables_(tables),
        in_order_(in_order),
        stream_(map_to(tables, &TableChanges::changes)) {}

  RowCounts run() {
    while (!stream_.ended()) {
      const UnitStream start = stream_;
      std::vector<Write> writes = take(kChangesAtOnce);
      if (!continues(writes.back())) {
        deliver_units(writes);
        continue;
      }
      const size_t whole = unit_start(writes, writes.size() - 1);
      stream_ = start;
      whole > 0 ? deliver_units(take(whole)) : deliver_large_transaction();
    }
    return rows_;
  }

 private:
  static size_t unit_start(Writes writes, size_t index) {
    while (index > 0 && writes[index - 1].is_of_one_unit_with(writes[index])) --index;
    return index;
  }

  bool continues(const Write& write) const {
    return stream_.unit() ==
           UnitStream::Unit{write.unit, write.unit == 0 ? write.position : Position()};
  }

  bool may_replace(const Write& write) const {
    return write.operation == Operation::Delete && continues(write) &&
           stream_.current().operation() == Operation::Insert;
  }

  std::vector<Write> take(size_t most, std::optional<UnitStream::Unit> only = {}) {
    std::vector<Write> writes;
    for (size_t bytes = 0; !stream_.ended() && (!only || stream_.unit() == only); stream_.next()) {
      if ((writes.size() >= most || bytes >= kBytesAtOnce) && !may_replace(writes.back())) break;
      const auto& [table, changes] = tables_[stream_.member()];
      const Change change = stream_.current();

      const Write& write = writes.emplace_back(Write{
          table->edit_of_replica(change, changes->member->mapping), change.operation(),
          stream_.position(), change.order().second, stream_.unit().value().first, stream_.time()});
      bytes += write.edit.before.memory() + write.edit.after.memory();
      if (write.operation == Operation::Insert) join_with_its_delete(writes);
    }
    throw_if_stop_overdue();
    return writes;
  }

  // Undoes it all if the master refuses some.
  std::optional<Rejection> try_to_write(const Edits& edits, bool in_order,
                                        bool ends_unit = true) const {
    if (edits.empty()) return std::nullopt;
    try {
      Savepoint savepoint(*inputs_.master.connection);
      if (in_order || need_order(edits, &ReplicaTable::master)) {
        write_in_turn(edits);
      } else {
        write_net(net_effect(edits), &ReplicaTable::master, true);
      }
      if (ends_unit) inputs_.master.session.check_constraints();
      savepoint.keep();
      return std::nullopt;
    } catch (const DatabaseError& error) {
      const auto* refused = dynamic_cast<const RefusedEdit*>(&error);
      const ReplicaTable* table = refused != nullptr ? &refused->table() : nullptr;
      if (const auto type = refusal_of(error))
        return Rejection{RejectionCode::Constraint, *type, table, error.what()};
      if (error.transient() || table == nullptr) throw;
      throw MemberError(
          table->member().target,
          fmt::format("cannot upload its changes to {}: {}. {} at the master, and run again.",
                      to_string(table->registration().source), error.what(),
                      error.fault() == Fault::Denied
                          ? "Grant Apply's user SELECT, INSERT, UPDATE and DELETE on it"
                          : "Mend that"),
          error.fault(), error.sqlstate());
    }
  }

  // Each try judges anew, since the row in the way may have been committed just now.
  std::optional<Rejection> try_units(Writes writes, bool in_order) {
    Judge judge(inputs_, writes);
    auto rejection = try_to_write(judge.edits(), in_order);
    if (rejection) return rejection;
    judge.record();
    for (const Edit& edit : judge.edits()) count_edit(edit, rows_);
    return std::nullopt;
  }

  void deliver_units(Writes writes) {
    if (!try_units(writes, in_order_)) return;
    size_t half = unit_start(writes, writes.size() / 2);
    while (half == 0 ||
           (half < writes.size() && writes[half].is_of_one_unit_with(writes[half - 1])))
      ++half;
    if (half < writes.size()) {
      deliver_units(writes.first(half));
      deliver_units(writes.subspan(half));
    } else if (const auto rejection = try_units(writes, true)) {
      Judge(inputs_, writes, rejection).record();
    }
  }

  // A part at a time, all of which are undone if one does not stand.
  std::optional<Rejection> try_large_transaction(bool in_order) {
    const auto unit = stream_.unit();
    RowCounts rows = rows_;
    Savepoint savepoint(*inputs_.master.connection);
    for (bool goes_on = true; goes_on;) {
      const std::vector<Write> part = take(kChangesAtOnce, unit);
      goes_on = continues(part.back());
      Judge judge(inputs_, part);
      if (const auto code = judge.rejection()) return Rejection{*code};
      if (auto rejection = try_to_write(judge.edits(), in_order, !goes_on)) return rejection;
      judge.record();
      for (const Edit& edit : judge.edits()) count_edit(edit, rows);
    }
    savepoint.keep();
    rows_ = rows;
    return std::nullopt;
  }

  void deliver_large_transaction() {
    const UnitStream start = stream_;
    auto rejection = try_large_transaction(in_order_);
    if (rejection && rejection->code == RejectionCode::Constraint && !in_order_) {
      stream_ = start;
      rejection = try_large_transaction(true);
    }
    if (!rejection) return;
    for (stream_ = start; stream_.unit() == start.unit();)
      Judge(inputs_, take(kChangesAtOnce, start.unit()), rejection).record();
  }

  const JudgeInputs& inputs_;
  const std::vector<TableChanges>& tables_;
  bool in_order_;
  UnitStream stream_;
  RowCounts rows_;
};

}  // namespace

RowCounts deliver(const JudgeInputs& inputs, const std::vector<TableChanges>& tables,
                  bool in_order) {
  const RowCounts rows = Delivery(inputs, tables, in_order).run();
  for (const TableChanges& each : tables) keep_master_numbering(inputs.master, *each.table);
  return rows;
}

}  // namespace synchpoint::apply
