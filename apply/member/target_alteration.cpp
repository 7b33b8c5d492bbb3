#include "apply/member/target_alteration.hpp"

#include "apply/member/bound_member.hpp"
#include "apply/member/member_error.hpp"
#include "common/log.hpp"

namespace synchpoint::apply {
namespace {

// The old key's columns as they are now called, if the update makes another the key.
std::optional<Strings> replaced_key(const Mapping& before, const MappingUpdate& update) {
  Strings old_key;
  for (const MappedColumn& old : before) {
    const ColumnRename* rename = find_by(update.renames, &ColumnRename::from, old.target_name);
    if (old.is_key) old_key.push_back(rename != nullptr ? rename->to : old.target_name);
  }
  const bool changed = any_of(update.mapping, [&old_key](const MappedColumn& mapped) {
    return mapped.is_key != contains(old_key, mapped.target_name);
  });
  return changed && !old_key.empty() ? std::optional(old_key) : std::nullopt;
}

class TableAlterer {
 public:
  TableAlterer(Target& target, const Member& member, bool refresh_follows)
      : target_(target),
        member_(member),
        refresh_follows_(refresh_follows),
        table_(require_target_table(target, member.target)) {}

  // A rename onto a name that is taken waits for that one to move. If it never does, the column
  // of that name is fed instead, and the refresh that Capture asks for in such a case fills it.
  void rename_columns(std::vector<ColumnRename> renames) {
    const auto rename = [this](const ColumnRename& wanted) {
      const Column* from = column(wanted.from);
      if (from == nullptr || (column(wanted.to) != nullptr && column(wanted.to) != from))
        return false;
      target_.engine->require_valid_name(wanted.to);
      alter(fmt::format("RENAME COLUMN {} TO {}", quote(from->name), quote(wanted.to)));
      return true;
    };
    while (std::erase_if(renames, rename) > 0) {
    }
  }

  void provide_column(const MappedColumn& mapped, const std::string& declaration,
                      bool type_changed) {
    const Column* existing = column(mapped.target_name);
    if (existing == nullptr) {
      target_.engine->require_valid_name(mapped.target_name);
      return alter(fmt::format("ADD COLUMN {} {}", quote(mapped.target_name), declaration));
    }
    if (!type_changed || existing->generation) return;
    const auto rule = target_.engine->rule_for(mapped.type, *existing);
    if (rule && !may_alter()) return;  // a value that does not fit will say so
    if ((member_.created_target && !member_.target_filter) || !rule || rule->narrows())
      retype(*existing, declaration, mapped.is_key);
  }

  void release_column(const std::string& name) {
    const Column* kept = column(name);
    const bool in_key = kept != nullptr && any_of(table_.unique_keys, [kept](const UniqueKey& key) {
                          return key.primary && contains(key.columns, kept->name);
                        });
    if (kept == nullptr || kept->nullable || kept->sequence || in_key) return;
    target_.engine->allow_null(table_, *kept);
    look_again();
  }

  // The source's key has changed, so the old one may no longer hold.
  void give_up_key(const Strings& old_key) {
    const UniqueKey* stale = find_by(
        table_.unique_keys, [this](const UniqueKey& key) { return folded(key.columns); },
        folded(old_key));
    if (stale == nullptr) return;
    if (!member_.created_target) {
      throw MemberError(table_.name, fmt::format("the source's key is no longer ({}). Give the "
                                                 "target the source's new key in its place.",
                                                 join(old_key, ", ", spell)));
    }
    target_.engine->drop_key(table_,
                             stale->primary ? std::nullopt : std::optional(key_index_name()));
    look_again();
    for (const std::string& name : old_key) release_column(name);
  }

  void provide_key(const Strings& key) {
    const auto columns_of = [this](const UniqueKey& each) { return folded(each.columns); };
    if (key.empty() || find_by(table_.unique_keys, columns_of, folded(key)) != nullptr) return;
    if (!member_.created_target && !table_.unique_keys.empty()) return;  // the user's to change
    if (!may_alter()) return;
    if (refresh_follows_ && has_duplicates(key)) erase_rows();
    target_.connection->execute(fmt::format("CREATE UNIQUE INDEX {} ON {} ({})", key_index_name(),
                                            quote(table_.name), quote_list(key)));
  }

 private:
  bool may_alter() const { return target_.engine->can(Ability::DefineTables); }

  const Column* column(const std::string& name) const {
    return find_column(*target_.engine, table_, name);
  }

  Strings folded(const Strings& names) const {
    Strings sorted = map_to(
        names, [this](const std::string& name) { return target_.engine->fold_column(name); });
    std::sort(sorted.begin(), sorted.end());
    return sorted;
  }

  std::string key_index_name() const {
    return fmt::format("ibmsnap_key_{:x}", hash_bytes(quote(table_.name)));
  }

  void look_again() { table_ = require_target_table(target_, member_.target); }

  void alter(const std::string& action) {
    if (!may_alter()) throw Failure("it needs the like of {}", action);
    target_.connection->execute(fmt::format("ALTER TABLE {} {}", quote(table_.name), action));
    log::info("altered {}: {}", to_string(table_.name), action);
    look_again();
  }

  bool has_duplicates(const Strings& key) const {
    return target_.connection->query_flag(
        fmt::format("SELECT 1 FROM {0} GROUP BY {1} HAVING count({2}) > 1 LIMIT 1",
                    quote(table_.name), quote_list(key), quote(key.front())));
  }

  void erase_rows() {
    target_.connection->execute("DELETE FROM " + target_.engine->own_rows(table_));
  }

  void retype(const Column& old, const std::string& declaration, bool is_key) {
    try {
      std::optional<Savepoint> savepoint;
      if (target_.engine->ddl_is_transactional()) savepoint.emplace(*target_.connection);
      target_.engine->retype_column(table_, old, declaration);
      if (savepoint) savepoint->keep();
    } catch (const DatabaseError& error) {
      const bool by_a_value =
          error.fault() == Fault::BadValue || error.fault() == Fault::UniqueViolation;
      if (!by_a_value || !refresh_follows_) throw;
      if (!target_.engine->ddl_is_transactional()) target_.connection->set_spoiled(false);
      if (is_key || !old.nullable) {
        erase_rows();
      } else {
        target_.connection->execute(fmt::format("UPDATE {} SET {} = NULL",
                                                target_.engine->own_rows(table_), quote(old.name)));
      }
      target_.engine->retype_column(table_, old, declaration);
    }
    log::info("altered {}: column {} is now {}", to_string(table_.name), spell(old.name),
              declaration);
    look_again();
  }

  Target& target_;
  const Member& member_;
  bool refresh_follows_;
  TableShape table_;
};

}  // namespace

void alter_target_table(Target& target, const Member& member, const Mapping& before,
                        const MappingUpdate& update, bool refresh_follows) {
  TableAlterer alterer(target, member, refresh_follows);
  alterer.rename_columns(update.renames);
  Mapping live = update.mapping;
  // A history also gets the columns that have come and gone.
  std::erase_if(live, [&](const MappedColumn& mapped) {
    return mapped.dropped && (!mapped.first_colno || contains(before, mapped));
  });
  const bool has_key = !member.form.appends();
  if (const auto old_key = has_key ? replaced_key(before, update) : std::nullopt)
    alterer.give_up_key(*old_key);
  const Strings declarations = target.engine->declare(new_columns(member.form, live));
  Strings key;
  for (size_t index = 0; index < live.size(); ++index) {
    const MappedColumn& mapped = live[index];
    const MappedColumn* old = find_by(before, &MappedColumn::target_name, mapped.target_name);
    if (const ColumnRename* rename = find_by(update.renames, &ColumnRename::to, mapped.target_name);
        rename != nullptr && old == nullptr) {
      old = find_by(before, &MappedColumn::target_name, rename->from);
    }
    // A column that is there unmapped may hold older history, which a new type could alter.
    const bool type_changed = old == nullptr ? !member.keeps_changes()
                                             : !old->type.is_declared_as(mapped.type) ||
                                                   (has_key && mapped.is_key && !old->is_key);
    alterer.provide_column(mapped, declarations[index], type_changed);
    if (has_key && mapped.is_key) key.push_back(mapped.target_name);
  }
  for (const MappedColumn& old : before) {
    const MappedColumn* now = find_by(live, &MappedColumn::target_name, old.target_name);
    if (now == nullptr || now->dropped) alterer.release_column(old.target_name);
  }
  alterer.provide_key(key);
}

void require_no_own_column_taken(Target& target, const Member& member, const Mapping& before,
                                 const MappingUpdate& update) {
  if (member.form.appends() || member.target_filter) return;  // no value would be overwritten
  const TargetEngine& engine = *target.engine;
  const TableShape table = require_target_table(target, member.target);
  for (const MappedColumn& mapped : update.mapping) {
    const Column* held = find_column(engine, table, mapped.target_name);
    const auto column_of = [&](const MappedColumn& old) {
      return find_column(engine, table, old.target_name);
    };
    if (held == nullptr || held->generation || find_by(before, column_of, held) != nullptr)
      continue;
    // The user, or a run that crashed, may have made the same change already.
    const ColumnRename* rename = find_by(update.renames, &ColumnRename::to, mapped.target_name);
    const auto holds_values = [&] {
      return target.connection->query_flag(fmt::format(
          "SELECT 1 FROM {} WHERE {} IS NOT NULL LIMIT 1", quote(table.name), quote(held->name)));
    };
    const bool added_with_default = held->has_default && member.state == MemberState::NeedsRefresh;
    const bool clashes = rename != nullptr ? find_column(engine, table, rename->from) != nullptr
                                           : !added_with_default && holds_values();
    if (!clashes) continue;
    throw MemberError(member.target,
                      fmt::format("the source now has a column {}, and the target has one of its "
                                  "own by that name. Rename or drop the target's.",
                                  spell(held->name)));
  }
}

void rename_target_table(Target& target, const TableName& from, const TableName& to) {
  Connection& connection = *target.connection;
  if (!connection.dialect().table_exists(connection, from)) return;
  if (connection.dialect().name_is_taken(connection, to)) {
    throw MemberError(
        from, fmt::format("its source was renamed, but {} exists already. Rename or drop "
                          "that, or set the member's target_prefix to NULL to keep the name.",
                          to_string(to)));
  }
  target.engine->require_valid_name(to.table);
  target.engine->rename_table(from, to);
  log::info("renamed {} to {}", to_string(from), to_string(to));
}

}  // namespace synchpoint::apply
