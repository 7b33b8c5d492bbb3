#include "apply/replica/delivery.hpp"

#include "apply/member/member_error.hpp"
#include "apply/replica/edit_writer.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

// Empty unless the error is the master's answer to the rows themselves.
std::optional<ConflictType> refusal_of(const DatabaseError& error) {
  const std::string_view text = error.what();
  // SQLite's driver has one code for all constraints. The words choose only the label.
  if (error.fault() == Fault::UniqueViolation &&
      text.find(" constraint failed") != std::string_view::npos) {
    if (text.find("FOREIGN KEY constraint") != std::string_view::npos)
      return ConflictType::ForeignKey;
    if (text.find("UNIQUE constraint") == std::string_view::npos) return ConflictType::Value;
  }
  if (error.fault() == Fault::UniqueViolation) return ConflictType::Unique;
  if (error.fault() == Fault::ForeignKeyViolation) return ConflictType::ForeignKey;
  const bool raised_by_trigger =
      error.sqlstate().starts_with("P0") || error.sqlstate().starts_with("45");
  return error.fault() == Fault::BadValue || raised_by_trigger ? std::optional(ConflictType::Value)
                                                               : std::nullopt;
}

class Delivery {
 public:
  Delivery(const Court& court, const std::vector<Consignment>& consignments, bool in_order)
      : court_(court),
        consignments_(consignments),
        in_order_(in_order),
        stream_(map_to(consignments, &Consignment::changes)) {}

  RowCounts run() {
    while (!stream_.ended()) {
      const ChangeStream start = stream_;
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
    return write.unit == 0 && !stream_.ended() && stream_.position() == write.position;
  }

  std::vector<Write> take(size_t most, std::optional<Position> only = {}) {
    std::vector<Write> writes;
    for (size_t bytes = 0; writes.size() < most && bytes < kBytesAtOnce && !stream_.ended() &&
                           stream_.position() == only.value_or(stream_.position());
         stream_.advance()) {
      const auto& [table, changes] = consignments_[stream_.member()];
      const Change change = stream_.current();
      const int64_t intent = change.order().second;
      const Write& write = writes.emplace_back(
          Write{table->edit_of_replica(change, changes->member->mapping), change.operation(),
                stream_.position(), intent, change.provenance()[2] == "Y" ? 0 : intent,
                parse_timestamp(change.provenance()[1].value_or(""))});
      bytes += write.edit.before.memory() + write.edit.after.memory();
    }
    throw_if_stop_overdue();
    return writes;
  }

  // Undoes it all if the master refuses some.
  std::optional<Rejection> try_to_write(const Edits& edits, bool in_order,
                                        bool ends_unit = true) const {
    if (edits.empty()) return std::nullopt;
    try {
      Savepoint savepoint(*court_.master.connection);
      if (in_order || need_order(edits, &ReplicaTable::master)) {
        write_in_order(edits, &ReplicaTable::master);
      } else {
        write_net(net_effect(edits), &ReplicaTable::master, true);
      }
      if (ends_unit) court_.master.engine->check_constraints();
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
          fmt::format("cannot upload its changes to {}: {}. Mend that at the master, where Apply's "
                      "user needs SELECT, INSERT, UPDATE and DELETE, and run again.",
                      to_string(table->registration().source), error.what()),
          error.fault(), error.sqlstate());
    }
  }

  // Each try judges anew, since the row in the way may have been committed just now.
  std::optional<Rejection> try_units(Writes writes, bool in_order) {
    Judge judge(court_, writes);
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
      Judge(court_, writes, rejection).record();
    }
  }

  // A part at a time, all of which are undone if one does not stand.
  std::optional<Rejection> try_large_transaction(bool in_order) {
    const Position position = stream_.position();
    RowCounts rows = rows_;
    Savepoint savepoint(*court_.master.connection);
    for (bool goes_on = true; goes_on;) {
      const std::vector<Write> part = take(kChangesAtOnce, position);
      goes_on = continues(part.back());
      Judge judge(court_, part);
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
    const ChangeStream start = stream_;
    auto rejection = try_large_transaction(in_order_);
    if (rejection && rejection->code == RejectionCode::Constraint && !in_order_) {
      stream_ = start;
      rejection = try_large_transaction(true);
    }
    if (!rejection) return;
    for (stream_ = start; !stream_.ended() && stream_.position() == start.position();)
      Judge(court_, take(kChangesAtOnce, start.position()), rejection).record();
  }

  const Court& court_;
  const std::vector<Consignment>& consignments_;
  bool in_order_;
  ChangeStream stream_;
  RowCounts rows_;
};

}  // namespace

RowCounts deliver(const Court& court, const std::vector<Consignment>& consignments, bool in_order) {
  return Delivery(court, consignments, in_order).run();
}

}  // namespace synchpoint::apply
