#include "apply/member/mapping.hpp"

#include <fmt/core.h>

#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

MappedColumn plain_mapping(const Member& member, const RegisteredColumn& column) {
  return {.target_name = member.mapped_name(column.name),
          .expression = spell(column.name),
          .is_key = column.key_position > 0,
          .type = column.type,
          .source_name = column.name,
          .column_id = column.id};
}

const RegisteredColumn* live_column_named(const Registration& registration,
                                          const std::string& name) {
  for (const RegisteredColumn& column : registration.columns) {
    if (column.name == name && !column.retired()) return &column;
  }
  return nullptr;
}

void follow_column(const Member& member, MappedColumn& mapped, const RegisteredColumn& live,
                   MappingUpdate& update) {
  if (mapped.is_plain()) {
    mapped.expression = spell(live.name);
    mapped.type = live.type;
  }
  const std::string new_name = member.mapped_name(live.name);
  if (mapped.target_name == member.mapped_name(mapped.source_name.value_or("")) &&
      mapped.target_name != new_name) {
    update.renames.push_back({std::exchange(mapped.target_name, new_name), new_name});
  }
  mapped.source_name = live.name;
  mapped.column_id = live.id;
  mapped.is_key = live.key_position > 0;
}

}  // namespace

Mapping default_mapping(const Member& member, const Registration& registration) {
  std::map<int, MappedColumn> by_id;
  for (const RegisteredColumn& column : registration.columns) {
    if (column.replicated() && !column.retired()) by_id[column.id] = plain_mapping(member, column);
  }
  return map_to(by_id, [](const auto& entry) { return entry.second; });
}

MappingUpdate follow_columns(const Member& member, Mapping mapping,
                             const Registration& registration, bool by_name) {
  MappingUpdate update;
  for (MappedColumn& mapped : mapping) {
    if (by_name) mapped.column_id.reset();
    if (!mapped.source_name || mapped.dropped) continue;
    const RegisteredColumn* live = by_name ? live_column_named(registration, *mapped.source_name)
                                           : registration.live_column(mapped.column_id.value_or(0));
    if (live != nullptr && live->replicated()) {
      follow_column(member, mapped, *live, update);
      continue;
    }
    mapped.dropped = true;
    mapped.is_key = false;
    update.notes.push_back(fmt::format(
        "column {} was dropped at the source; the target keeps it, but it is no longer fed",
        spell(mapped.target_name)));
  }
  for (const ExcludedColumn& excluded : member.excluded_columns) {
    const RegisteredColumn* live = by_name ? nullptr : registration.live_column(excluded.id);
    if (live == nullptr) live = live_column_named(registration, excluded.name);
    update.excluded.push_back(live != nullptr ? ExcludedColumn{live->id, live->name}
                                              : ExcludedColumn{0, excluded.name});
  }
  for (MappedColumn& offered : default_mapping(member, registration)) {
    // Without its key no row could be found.
    const bool wanted = offered.is_key ||
                        find_by(update.excluded, &ExcludedColumn::id, offered.column_id) == nullptr;
    if (wanted && find_by(mapping, &MappedColumn::column_id, offered.column_id) == nullptr) {
      mapping.push_back(std::move(offered));
    }
  }
  // A kept column whose name a live one has taken is fed by that one from now on.
  for (const MappedColumn& mapped : mapping) {
    const bool superseded = mapped.dropped && any_of(mapping, [&mapped](const MappedColumn& other) {
                              return !other.dropped && other.target_name == mapped.target_name;
                            });
    if (!superseded) update.mapping.push_back(mapped);
  }
  return update;
}

const RegisteredColumn* source_column(const Registration& registration,
                                      const MappedColumn& mapped) {
  const RegisteredColumn* latest = nullptr;
  for (const RegisteredColumn& column : registration.columns) {
    if (column.id == mapped.column_id) latest = &column;
  }
  return latest;
}

}  // namespace synchpoint::apply
