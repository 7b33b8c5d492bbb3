#include "apply/mapping/alteration_plan.hpp"

#include <algorithm>

#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/model/common_types.hpp"
#include "common/base/ranges.hpp"
#include "common/db/common_types.hpp"

namespace synchpoint::apply {
namespace {

// Whether the renames that start with this one lead back to it.
bool is_circular(const ColumnRename& first, const std::vector<ColumnRename>& renames) {
  const ColumnRename* next = &first;
  for (size_t step = 0; step < renames.size() && next != nullptr; ++step) {
    if (next->to == first.from) return true;
    next = find_by(renames, &ColumnRename::from, next->to);
  }
  return false;
}

bool can_be_renewed(TargetTypes& engine, const TableShape& table, const NewColumn& wanted,
                    const Column& existing) {
  return !existing.generation && !wanted.chosen_type && engine.is_outdated(wanted, existing) &&
         !engine.is_tied_to_others(table, existing);
}

class AlterationPlanner {
 public:
  AlterationPlanner(TargetTypes& engine, const Member& member, TableShape table,
                    const Mapping& before, const MappingUpdate& update, bool refresh_follows)
      : engine_(engine),
        member_(member),
        before_(before),
        update_(update),
        refresh_follows_(refresh_follows),
        live_(update.mapping),
        plan_{.table = std::move(table)} {
    // A history also gets the columns that have come and gone.
    std::erase_if(live_, [&](const MappedColumn& mapped) {
      return mapped.dropped && (!mapped.first_colno || contains(before, mapped));
    });
  }

  AlterationPlan run() {
    plan_renames();
    if (!member_.kind->appends()) plan_key();
    for (const MappedColumn& old : before_) {
      const MappedColumn* now = fed_by(name_now(old));
      if (now == nullptr || now->dropped) release(name_now(old));
    }
    plan_superseded();
    std::vector<NewColumn> wanted = new_columns(*member_.kind, live_);
    for (NewColumn& each : wanted) {
      if (contains(update_.binary_columns, each.name)) each.type = common_type(TypeKind::Binary);
    }
    const Strings declarations = with_chosen_types(wanted, engine_.declare(wanted));
    for (size_t index = 0; index < live_.size(); ++index)
      plan_column(live_[index], wanted[index], declarations[index]);
    return std::move(plan_);
  }

 private:
  bool may_alter() const { return engine_.can(Ability::DefineTables); }

  Column* column(const std::string& name) {
    return find_by(
        plan_.table.columns, [this](const Column& each) { return engine_.fold_column(each.name); },
        engine_.fold_column(name));
  }

  const MappedColumn* fed_by(const std::string& name) const {
    return find_by(
        live_, [this](const MappedColumn& each) { return engine_.fold_column(each.target_name); },
        engine_.fold_column(name));
  }

  Strings folded(const Strings& names) const {
    Strings sorted =
        map_to(names, [this](const std::string& name) { return engine_.fold_column(name); });
    std::sort(sorted.begin(), sorted.end());
    return sorted;
  }

  UniqueKey* key_on(const Strings& names) {
    return find_by(
        plan_.table.unique_keys, [this](const UniqueKey& key) { return folded(key.columns); },
        folded(names));
  }

  // Where the values are that the old mapping wrote.
  const std::string& name_now(const MappedColumn& old) const {
    const ColumnRename* rename = find_by(update_.renames, &ColumnRename::from, old.target_name);
    const bool moves =
        rename != nullptr && find_by(blocked_, &ColumnRename::from, old.target_name) == nullptr;
    return moves ? rename->to : old.target_name;
  }

  // The old mapping whose values the column holds; null if there is none.
  const MappedColumn* former(const std::string& name) const {
    return find_by(
        before_, [this](const MappedColumn& old) { return engine_.fold_column(name_now(old)); },
        engine_.fold_column(name));
  }

  bool is_reassigned(const std::string& name) const {
    const MappedColumn* old = former(name);
    const MappedColumn* now = fed_by(name);
    return old != nullptr && now != nullptr && !member_.keeps_names() &&
           !is_same_source(*old, *now);
  }

  bool try_rename(const ColumnRename& wanted) {
    Column* from = column(wanted.from);
    if (from == nullptr) return true;  // the user, or a run that crashed, has done it
    if (column(wanted.to) != nullptr && column(wanted.to) != from) return false;
    for (UniqueKey& key : plan_.table.unique_keys)
      std::replace(key.columns.begin(), key.columns.end(), from->name, wanted.to);
    plan_.renames.push_back({std::exchange(from->name, wanted.to), wanted.to});
    return true;
  }

  // A rename onto a name that is taken waits for that one to move. If it never does, the column of
  // that name is fed instead, and a refresh fills it. So it is with a swap too where DDL commits by
  // itself, since after a crash nothing would tell whether that had been done.
  void plan_renames() {
    blocked_ = update_.renames;
    while (!blocked_.empty()) {
      if (std::erase_if(blocked_, [this](auto& wanted) { return try_rename(wanted); }) > 0)
        continue;
      const auto circular = std::find_if(blocked_.begin(), blocked_.end(), [this](auto& rename) {
        return is_circular(rename, blocked_);
      });
      if (circular == blocked_.end() || !engine_.can(Ability::UndoDdl)) return;
      const std::string spare = "ibmsnap_renaming_" + random_token();
      try_rename({std::exchange(circular->from, spare), spare});
    }
  }

  void plan_superseded() {
    for (const ColumnRename& rename : blocked_) {
      if (fed_by(rename.from) == nullptr) plan_.superseded.push_back(rename.from);
    }
  }

  void release(const std::string& name) {
    Column* kept = column(name);
    if (kept == nullptr || kept->nullable || kept->sequence) return;
    if (any_of(plan_.table.unique_keys, [kept](const UniqueKey& key) {
          return key.primary && contains(key.columns, kept->name);
        }))
      return;
    kept->nullable = true;
    plan_.released.push_back(kept->name);
  }

  void plan_key() {
    Strings old_key;
    Strings key;
    for (const MappedColumn& old : before_) {
      if (old.is_key) old_key.push_back(name_now(old));
    }
    for (const MappedColumn& mapped : live_) {
      if (mapped.is_key) key.push_back(mapped.target_name);
    }
    has_new_key_ = folded(old_key) != folded(key);
    if (plan_.table.versioning) return;  // its sorting key cannot be altered
    const auto is_foreign = [&](const std::string& name) {
      return has_new_key_ && is_reassigned(name);
    };
    plan_.key_is_foreign = any_of(key, is_foreign);
    if (!any_of(old_key, [&](auto& name) { return fed_by(name) == nullptr || is_foreign(name); }))
      plan_.matching_key = old_key;

    std::vector<UniqueKey>& keys = plan_.table.unique_keys;
    if (const UniqueKey* stale = has_new_key_ && !old_key.empty() ? key_on(old_key) : nullptr) {
      plan_.stale_key = *stale;
      keys.erase(keys.begin() + (stale - keys.data()));
      for (const std::string& name : old_key) release(name);
    }
    const bool is_users_to_change = !member_.created_target && !keys.empty();
    if (key.empty() || key_on(key) != nullptr || is_users_to_change || !may_alter()) return;
    plan_.new_key = key;
    keys.push_back({key});
  }

  bool has_new_type(const MappedColumn& mapped) const {
    const MappedColumn* old = former(mapped.target_name);
    // A column that is there unmapped may hold older history, which a new type could alter.
    if (old == nullptr) return !member_.keeps_changes();
    // A key's strings may have to share its room.
    if (has_new_key_ && mapped.is_key && (is_string(mapped.type.kind) || !old->is_key)) return true;
    return !old->type.is_declared_as(mapped.type) || old->type.collation != mapped.type.collation ||
           is_reassigned(mapped.target_name);
  }

  bool needs_retype(const MappedColumn& mapped, NewColumn wanted, const Column& existing) {
    if (is_superseded(existing.type)) return true;
    if (contains(update_.binary_columns, wanted.name)) return existing.type.kind == TypeKind::Text;
    const MappedColumn* old = former(mapped.target_name);
    if (old != nullptr && old->target_type != mapped.target_type &&
        (member_.created_target || old->has_familiar_type()))
      return true;
    if (!has_new_type(mapped)) return false;
    const auto rule = engine_.rule_for(mapped.type, existing);
    if (rule && !may_alter()) return false;  // a value that does not fit will say so
    if (!rule || rule->narrows()) return true;
    if (!member_.created_target || member_.target_filter) return false;
    // Readers may rely on an earlier release's type, so it stays for as long as it will do.
    if (old != nullptr) wanted.type = old->type;
    return refresh_follows_ || !engine_.is_outdated(wanted, existing);
  }

  void plan_column(const MappedColumn& mapped, const NewColumn& wanted,
                   const std::string& declaration) {
    const Column* existing = column(mapped.target_name);
    if (existing == nullptr) return plan_.added.push_back({mapped.target_name, declaration});
    if (existing->generation) return;
    if (refresh_follows_ && !member_.refresh_replaces_rows() && !mapped.is_key &&
        existing->nullable && is_reassigned(existing->name))
      plan_.blanked.push_back(existing->name);
    if (needs_retype(mapped, wanted, *existing)) {
      plan_.retyped.push_back(
          {existing->name,
           member_.is_way_back ? engine_.collated_like(declaration, *existing) : declaration,
           mapped.is_key});
    } else if (update_.renews_types && can_be_renewed(engine_, plan_.table, wanted, *existing)) {
      plan_.retyped.push_back({existing->name, declaration, mapped.is_key, true});
    }
  }

  TargetTypes& engine_;
  const Member& member_;
  const Mapping& before_;
  const MappingUpdate& update_;
  bool refresh_follows_;
  Mapping live_;
  std::vector<ColumnRename> blocked_;
  bool has_new_key_ = false;
  AlterationPlan plan_;
};

}  // namespace

bool AlterationPlan::empty() const {
  return renames.empty() && !stale_key && released.empty() && superseded.empty() &&
         blanked.empty() && retyped.empty() && added.empty() && new_key.empty();
}

AlterationPlan plan_alteration(TargetTypes& engine, const Member& member, TableShape table,
                               const Mapping& before, const MappingUpdate& update,
                               bool refresh_follows) {
  return AlterationPlanner(engine, member, std::move(table), before, update, refresh_follows).run();
}

bool has_outdated_column(TargetTypes& engine, const Member& member, const TableShape& table,
                         const Mapping& mapping) {
  return any_of(new_columns(*member.kind, live_columns(mapping)), [&](const NewColumn& wanted) {
    const Column* existing = find_column(engine, table, wanted.name);
    return existing != nullptr && can_be_renewed(engine, table, wanted, *existing);
  });
}

}  // namespace synchpoint::apply
