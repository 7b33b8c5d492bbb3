#include "apply/replica/edit_writer.hpp"

#include "common/base/fault_point.hpp"

namespace synchpoint::apply {
namespace {

Operation operation_of(const Edit& edit) {
  return !edit.before.exists() ? Operation::Insert
         : edit.after.exists() ? Operation::Update
                               : Operation::Delete;
}

// Those edits of one table that are of this operation.
void write(std::span<const Edit> edits, Operation operation, End end) {
  Edits chosen;
  std::copy_if(
      edits.begin(), edits.end(), std::back_inserter(chosen),
      [operation](const Edit& edit) { return !edit.is_idle() && operation_of(edit) == operation; });
  if (chosen.empty()) return;
  const TableEnd& table = (chosen.front().table().*end)();
  try {
    if (operation == Operation::Insert) {
      table.insert(map_to(chosen, &Edit::after));
    } else if (operation == Operation::Delete) {
      table.erase(map_to(chosen, &Edit::before));
    } else if (chosen.front().moves_key()) {
      table.move(chosen.front());
    } else {
      table.update(chosen);
    }
  } catch (const DatabaseError& error) {
    throw RefusedEdit(error, chosen.front().table());
  } catch (const Failure& dropped) {
    throw RefusedEdit({Fault::BadValue, "", dropped.what()}, chosen.front().table());
  }
  fault_point("apply-rows");
}

}  // namespace

Edits net_effect(std::span<const Edit> edits) {
  Edits net;
  std::unordered_map<Digest, size_t> places(edits.size());
  const auto note = [&](const Image& before, const Image& after) {
    const auto [place, is_new] = places.try_emplace(before.key(), net.size());
    if (is_new) return net.push_back({before, after});
    net[place->second].after = after;
  };
  for (const Edit& edit : edits) {
    if (edit.moves_key()) note(edit.before, edit.before.absent());
    note(edit.moves_key() ? edit.after.absent() : edit.before, edit.after);
  }
  std::erase_if(net, std::mem_fn(&Edit::is_idle));
  return net;
}

void write_net(std::span<const Edit> net, End end, bool has_foreign_keys) {
  const auto tables = by_table(net);
  for (const auto& [table, edits] : tables) {
    if (!has_foreign_keys) write(edits, Operation::Delete, end);
    write(edits, Operation::Insert, end);
    write(edits, Operation::Update, end);
  }
  for (auto each = tables.rbegin(); each != tables.rend() && has_foreign_keys; ++each)
    write(each->second, Operation::Delete, end);
}

// Inserts or deletes that follow each other go in one statement, since the rows of one statement at
// their source may refer to each other in any order.
void write_in_order(std::span<const Edit> edits, End end) {
  while (!edits.empty()) {
    const Operation operation = operation_of(edits.front());
    size_t count = 1;
    while (operation != Operation::Update && count < edits.size() &&
           operation_of(edits[count]) == operation &&
           &edits[count].table() == &edits.front().table())
      ++count;
    write(edits.first(count), operation, end);
    edits = edits.subspan(count);
  }
}

bool need_order(std::span<const Edit> edits, End end) {
  return any_of(edits, [end](const Edit& edit) {
    return edit.moves_key() || (edit.table().*end)().fires_triggers();
  });
}

void count_edit(const Edit& edit, RowCounts& rows) {
  if (edit.is_idle()) return;
  const Operation operation = operation_of(edit);
  ++(operation == Operation::Insert   ? rows.inserted
     : operation == Operation::Update ? rows.updated
                                      : rows.deleted);
}

}  // namespace synchpoint::apply
