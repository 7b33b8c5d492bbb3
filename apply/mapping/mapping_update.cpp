#include "apply/mapping/mapping_update.hpp"

#include <fmt/format.h>
#include "apply/mapping/bound_member.hpp"
#include "apply/model/common_types.hpp"
#include "apply/model/member_error.hpp"

namespace synchpoint::apply {
namespace {

// A column that would have another name, if the member did not keep its names.
struct Wish {
  std::string column;
  std::string name;
  bool is_new = false;
};

std::string flag_to_take(const std::string& column) {
  return "--column " + shell_word(fmt::format("{0}={0}", spell(column)));
}

class Follower {
 public:
  Follower(const Member& member, Mapping mapping, const Registration& registration, bool by_name,
           bool set_has_masks)
      : member_(member),
        registration_(registration),
        by_name_(by_name),
        withholds_(set_has_masks || withholds_columns(member, mapping)),
        update_{.mapping = std::move(mapping), .listed = member.listed_columns} {}

  MappingUpdate run() {
    for (MappedColumn& mapped : update_.mapping) {
      if (by_name_) mapped.column_id.reset();
      if (mapped.source_name && !mapped.dropped) follow(mapped);
    }
    for (const ExcludedColumn& excluded : member_.excluded_columns) {
      const RegisteredColumn* live = by_name_ ? nullptr : registration_.live_column(excluded.id);
      if (live == nullptr) live = live_column_named(registration_, excluded.name);
      update_.excluded.push_back(live != nullptr ? ExcludedColumn{live->id, live->name}
                                                 : ExcludedColumn{0, excluded.name});
    }
    if (!member_.kind->groups_rows()) add_new_columns();
    if (member_.keeps_names() && member_.refresh_replaces_rows()) take_freed_names();
    map_before_images(member_, registration_, update_.mapping);
    // A kept column whose name a live one has taken is fed by that one from now on.
    std::erase_if(update_.mapping, [all = update_.mapping](const MappedColumn& mapped) {
      return mapped.dropped && any_of(all, [&mapped](const MappedColumn& other) {
               return !other.dropped && other.target_name == mapped.target_name;
             });
    });
    for (const auto& [name, note] : retirements_) {
      const MappedColumn* kept = find_by(update_.mapping, &MappedColumn::target_name, name);
      if (kept == nullptr || !kept->dropped) continue;
      update_.notes.push_back(note + (member_.sheds_columns() && contains(update_.retired, name)
                                          ? "; its values leave the target"
                                          : "; the target keeps it, but it is no longer fed"));
    }
    return std::move(update_);
  }

 private:
  void note_change(const MappedColumn& mapped, const std::string& what) {
    if (!mapped.before_image)
      update_.changes.push_back(fmt::format("column {} {}", spell(mapped.target_name), what));
  }

  // Stored values must stay as they are, so the column is only ever widened. Returns false if it
  // cannot be, and the values of the new type need a column of their own.
  bool widen(MappedColumn& mapped) {
    for (const RegisteredColumn* version : source_versions(registration_, mapped)) {
      auto type = type_for_both(mapped.type, version->type);
      if (!type && member_.kind->is_key(mapped)) type = version->type;
      if (!type) return false;
      if (type->declaration != mapped.type.declaration)
        note_change(mapped, "became " + type->declaration);
      mapped.type = *type;
    }
    return true;
  }

  void retire(MappedColumn& mapped, const std::string& cause) {
    mapped.dropped = true;
    mapped.is_key = false;
    update_.retired.push_back(mapped.target_name);
    note_change(mapped, cause);
    if (!mapped.before_image) retirements_.emplace_back(mapped.target_name, update_.changes.back());
  }

  // By its old place, since two columns may swap their names.
  void relist(const std::string& from, const std::string& to) {
    const Strings& before = member_.listed_columns;
    update_.listed.at(find_by(before, std::identity(), from) - before.data()) = to;
  }

  void follow(MappedColumn& mapped) {
    const RegisteredColumn* live = by_name_
                                       ? live_column_named(registration_, *mapped.source_name)
                                       : registration_.live_column(mapped.column_id.value_or(0));
    if (live != nullptr) mapped.column_id = live->id;
    if (live != nullptr && by_name_ && mapped.first_colno) mapped.first_colno = live->number;
    if (mapped.is_plain() && mapped.first_colno && !widen(mapped)) {
      return retire(mapped, "got a type at the source that its values do not have");
    }
    if (live == nullptr || !live->replicated()) return retire(mapped, "was dropped at the source");
    if (mapped.is_plain()) {
      mapped.expression = spell(live->name);
      if (!mapped.first_colno) mapped.type = live->type;
    }
    // A before image must go on matching its column.
    if (mapped.mask && mapped.expression == spell(*mapped.source_name))
      mapped.expression = spell(live->name);
    if (mapped.source_name != live->name) note_change(mapped, "is now fed by " + spell(live->name));
    const std::string new_name = member_.column_name(live->name);
    if (mapped.target_name == member_.column_name(*mapped.source_name) &&
        mapped.target_name != new_name) {
      if (member_.keeps_names()) {
        wishes_.push_back({mapped.target_name, new_name});
      } else {
        update_.renames.push_back({std::exchange(mapped.target_name, new_name), new_name});
      }
    }
    if (contains(member_.listed_columns, *mapped.source_name))
      relist(*mapped.source_name, live->name);
    mapped.source_name = live->name;
    if (member_.key_origin == KeyOrigin::Source)
      mapped.is_key = live->key_position > 0 && !mapped.before_image;
  }

  bool is_mapped(const RegisteredColumn& column) const {
    return any_of(update_.mapping, [&](const MappedColumn& mapped) {
      if (mapped.column_id != column.id || mapped.before_image) return false;
      return !mapped.first_colno || !mapped.is_plain() ||
             contains(source_versions(registration_, mapped), &column);
    });
  }

  // One that has come and gone since the member's last cycle still has values for a history.
  bool has_values(const RegisteredColumn& column) const {
    return column.replicated() &&
           (!column.retired() || (!by_name_ && member_.recorded_synchpoint &&
                                  column.last_synchpoint > member_.recorded_synchpoint));
  }

  bool is_excluded(const RegisteredColumn& column) const {
    return find_by(update_.excluded, &ExcludedColumn::id, column.id) != nullptr;
  }

  // A history's column that needs a second one for its new type is not new.
  bool is_kept_out(const RegisteredColumn& column) const {
    return is_excluded(column) ||
           (withholds_ && !any_of(update_.mapping, [&column](const MappedColumn& mapped) {
              return mapped.column_id == column.id && mapped.is_plain();
            }));
  }

  void keep_out(const RegisteredColumn& column, bool is_key) {
    if (column.retired()) return;
    if (is_key && !member_.kind->appends()) {
      throw MemberError(member_.target,
                        fmt::format("{0} is in the source's key now, but is kept out of this "
                                    "table. Subscribe it again with {1}, or with another --key.",
                                    spell(column.name), flag_to_take(column.name)));
    }
    if (is_excluded(column) || (!update_.listed.empty() && !contains(update_.listed, column.name)))
      return;
    update_.waiting.push_back(column.name);
    if (!contains(member_.waiting_columns, column.name))
      update_.notes.push_back(waiting_note(registration_.source, column.name));
  }

  void add_new_columns() {
    for (const RegisteredColumn& column : registration_.columns) {
      if (!has_values(column) || is_mapped(column)) continue;
      MappedColumn offered = plain_mapping(member_, column);
      if (is_kept_out(column)) {
        keep_out(column, offered.is_key);
        continue;
      }
      if (member_.keeps_names()) {
        const std::string wish = offered.target_name;
        offered.target_name = free_name(wish, update_.mapping);
        wishes_.push_back({offered.target_name, wish, true});
      }
      note_change(offered, fmt::format("was added for {} ({})", spell(column.name),
                                       column.type.declaration));
      update_.mapping.push_back(std::move(offered));
      if (column.retired()) follow(update_.mapping.back());
    }
  }

  // A replica or a shared table renames no column. But where the source has given a dropped
  // column's name to another, the table's column of that name is fed by that one.
  void take_freed_names() {
    const auto grant = [this](const Wish& wish) {
      const MappedColumn* holder = find_by(update_.mapping, &MappedColumn::target_name, wish.name);
      MappedColumn* mapped = find_by(update_.mapping, &MappedColumn::target_name, wish.column);
      if (holder == nullptr || !holder->dropped || mapped == nullptr || mapped->is_key)
        return false;
      const MappedColumn left = no_longer_fed(*mapped);
      mapped->target_name = wish.name;
      if (wish.is_new) return true;
      retirements_.emplace_back(wish.column, fmt::format("column {} gave way to {}",
                                                         spell(wish.column), spell(wish.name)));
      update_.mapping.push_back(left);
      return true;
    };
    // Each may free a name for the next.
    while (std::erase_if(wishes_, grant) > 0) {
    }
  }

  const Member& member_;
  const Registration& registration_;
  bool by_name_;
  bool withholds_;
  MappingUpdate update_;
  std::vector<Wish> wishes_;
  std::vector<std::pair<std::string, std::string>> retirements_;  // a column, and what befell it
};

}  // namespace

MappingUpdate follow_columns(const Member& member, Mapping mapping,
                             const Registration& registration, bool by_name, bool set_has_masks) {
  return Follower(member, std::move(mapping), registration, by_name, set_has_masks).run();
}

std::string waiting_note(const TableName& source, const std::string& column) {
  const std::string name = to_string(source) + "." + spell(column);
  return fmt::format(
      "the new column {} waits, since others are kept out or masked. Subscribe the table again "
      "with a --mask for it, with --exclude-column {}, or, to copy it as it is, with {}",
      name, shell_word(name), flag_to_take(column));
}

Mapping with_ids_of(Mapping mapping, const Registration& registration) {
  for (MappedColumn& mapped : mapping) {
    const RegisteredColumn* live = mapped.source_name && !mapped.dropped
                                       ? live_column_named(registration, *mapped.source_name)
                                       : nullptr;
    mapped.column_id = live != nullptr ? std::optional(live->id) : std::nullopt;
  }
  return mapping;
}

MappedColumn no_longer_fed(MappedColumn mapped) {
  mapped.dropped = true;
  mapped.is_key = false;
  mapped.column_id.reset();
  return mapped;
}

bool is_same_source(const MappedColumn& old, const MappedColumn& now) {
  return old.dropped == now.dropped && old.column_id == now.column_id;
}

void note_transition(Member& member, const Mapping& before, const Mapping& after) {
  Transition& transition = member.transition;
  for (const MappedColumn& mapped : live_columns(after)) {
    const MappedColumn* old = find_by(before, &MappedColumn::target_name, mapped.target_name);
    // One that another of the master's columns fed has wrong values, as a retyped one has.
    if (old != nullptr && old->type.is_declared_as(mapped.type) && is_same_source(*old, mapped))
      continue;
    (old == nullptr ? transition.added : transition.retyped).push_back(mapped.target_name);
    transition.tracer.reset();
  }
}

}  // namespace synchpoint::apply
