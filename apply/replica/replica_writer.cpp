#include "apply/replica/replica_writer.hpp"

#include "apply/model/member_error.hpp"
#include "apply/write/extra_values.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {

bool ReplicaWriter::is_tied(const Edits& edits) const {
  return any_of(
      edits, [this](const Edit& edit) { return foreign_keys_.tie(edit.table().member().target); });
}

bool ReplicaWriter::attempt(const std::function<void()>& write) {
  try {
    Savepoint savepoint(target_.store());
    write();
    target_.session.check_constraints();
    savepoint.keep();
    return true;
  } catch (const DatabaseError& error) {
    obstacle_ = error.what();
    if (error.fault() == Fault::UniqueViolation || error.fault() == Fault::ForeignKeyViolation)
      return false;
    const auto* refused = dynamic_cast<const RefusedEdit*>(&error);
    if (error.transient() || refused == nullptr) throw;
    throw MemberError(
        refused->table().member().target,
        fmt::format("{}. Mend the replica's definition or the master's row, and run again.",
                    error.what()),
        error.fault(), error.sqlstate());
  }
}

bool ReplicaWriter::try_in_order(const Edits& edits) {
  return attempt([&] { write_in_order(edits, &ReplicaTable::replica); });
}

// Updates can break a unique index on their way, as when two rows swap a value.
void ReplicaWriter::replace(const Edits& net) {
  for (const auto& [table, edits] : by_table(net)) {
    ExtraValues extras(target_, table->bound());
    TableWriter keys(target_, table->bound(), ErrorDetail::Batch);
    extras.keep(keys, map_to(edits, [](const Edit& edit) { return edit.before.values(); }));
    write_net(map_to(edits,
                     [](const Edit& edit) {
                       return Edit{edit.before, edit.before.absent()};
                     }),
              &ReplicaTable::replica, false);
    write_net(map_to(edits,
                     [](const Edit& edit) {
                       return Edit{edit.after.absent(), edit.after};
                     }),
              &ReplicaTable::replica, false);
    extras.restore();
  }
}

void ReplicaWriter::write_or_halve(std::span<const Edit> net, bool is_tied, Edits& refused) {
  if (net.empty() || attempt([&] { write_net(net, &ReplicaTable::replica, is_tied); })) return;
  if (net.size() == 1) return refused.push_back(net.front());
  if (!is_tied && attempt([&] { replace({net.begin(), net.end()}); })) return;
  write_or_halve(net.first(net.size() / 2), is_tied, refused);
  write_or_halve(net.subspan(net.size() / 2), is_tied, refused);
}

Edits ReplicaWriter::write_what_fits(Edits net) {
  const bool tied = is_tied(net);
  // A later edit may clear the way for an earlier one.
  for (size_t before = SIZE_MAX; !net.empty() && net.size() < before;) {
    before = net.size();
    Edits refused;
    write_or_halve(net, tied, refused);
    net = std::move(refused);
  }
  return net;
}

}  // namespace synchpoint::apply
