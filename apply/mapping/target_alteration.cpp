#include "apply/mapping/target_alteration.hpp"

#include <algorithm>

#include "apply/mapping/bound_member.hpp"
#include "apply/model/member_error.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

constexpr std::string_view kKeyIndexPrefix = "ibmsnap_key_";

class TableAlterer {
 public:
  TableAlterer(Target& target, const Member& member, bool refresh_follows,
               BeforeLosingRows before_losing_rows)
      : target_(target),
        member_(member),
        // Where rows cannot be changed, none can be got out of the way.
        refresh_follows_(refresh_follows && target.versions == nullptr),
        before_losing_rows_(std::move(before_losing_rows)),
        table_(require_target_table(target, member.target)) {}

  Mapping run(const Mapping& before, const MappingUpdate& update) {
    AlterationPlan plan =
        plan_alteration(target_.types, member_, table_, before, update, refresh_follows_);
    matching_key_ = plan.matching_key;
    for (const auto& [from, to] : plan.renames) {
      target_.types.require_valid_name(to);
      table_ = ancestor_with(target_, member_, from).value_or(table_);
      alter(fmt::format("RENAME COLUMN {} TO {}", quote(from), quote(to)),
            &TargetDdl::rename_column, from, to);
    }
    if (plan.stale_key) give_up_key(*plan.stale_key);
    for (const std::string& name : plan.released) {
      target_.ddl.allow_null(table_, column(name));
      look_again();
    }
    Mapping mapping = update.mapping;
    for (const std::string& name : plan.superseded) {
      const MappedColumn* old = find_by(before, &MappedColumn::target_name, name);
      if (!try_to_drop(name) && old != nullptr) mapping.push_back(no_longer_fed(*old));
    }
    for (const std::string& name : plan.blanked) blank(name);
    // Rows are matched by the key's values in their new type.
    std::stable_partition(plan.retyped.begin(), plan.retyped.end(),
                          [this](auto& each) { return contains(matching_key_, each.name); });
    for (const DeclaredColumn& each : plan.retyped) retype(each);
    for (const DeclaredColumn& each : plan.added) {
      target_.types.require_valid_name(each.name);
      alter(fmt::format("ADD COLUMN {} {}", quote(each.name), each.declaration),
            &TargetDdl::add_column, each.name, each.declaration);
    }
    if (!plan.new_key.empty()) provide_key(plan);
    return mapping;
  }

 private:
  Column column(const std::string& name) const {
    const Column* found = find_column(target_.types, table_, name);
    if (found == nullptr) throw TryLater("{} was altered just now", to_string(table_.name));
    return *found;
  }

  void look_again() { table_ = require_target_table(target_, member_.target); }

  template <typename Step, typename... Words>
  void alter(const std::string& action, Step step, const Words&... words) {
    if (!target_.types.can(Ability::DefineTables)) throw Failure("it needs the like of {}", action);
    (target_.ddl.*step)(table_.name, words...);
    log::info("altered {}: {}", to_string(table_.name), action);
    look_again();
  }

  // It stays if a view or the like needs it, and in a table of the user's.
  bool try_to_drop(const std::string& name) {
    return member_.created_target && refresh_follows_ && !attempt_ddl(target_, [&] {
             alter("DROP COLUMN " + quote(name), &TargetDdl::drop_column, name);
           });
  }

  void give_up_key(const UniqueKey& stale) {
    if (!member_.created_target || (!stale.primary && !stale.index.starts_with(kKeyIndexPrefix))) {
      throw MemberError(table_.name, fmt::format("the source's key is no longer ({}). Give the "
                                                 "target the source's new key in its place.",
                                                 join(stale.columns, ", ", spell)));
    }
    target_.ddl.drop_key(table_, stale.primary ? std::nullopt : std::optional(stale.index));
    look_again();
  }

  void provide_key(const AlterationPlan& plan) {
    const Strings& key = plan.new_key;
    if (refresh_follows_) {
      const std::string lacks_key =
          join(key, " OR ", [](const std::string& name) { return quote(name) + " IS NULL"; });
      erase_rows(plan.key_is_foreign || has_duplicates(key) ? std::nullopt
                                                            : std::optional(lacks_key));
    }
    target_.connection->execute(fmt::format("CREATE UNIQUE INDEX {}{} ON {} ({})", kKeyIndexPrefix,
                                            random_token(), quote(table_.name), quote_list(key)));
  }

  bool has_duplicates(const Strings& key) const {
    return target_.connection->query_flag(
        fmt::format("SELECT 1 FROM {0} GROUP BY {1} HAVING count({2}) > 1 LIMIT 1",
                    quote(table_.name), quote_list(key), quote(key.front())));
  }

  void erase_rows(const std::optional<std::string>& condition = {}) {
    const Strings key = std::exchange(matching_key_, {});
    if (before_losing_rows_ && !key.empty()) before_losing_rows_(key);
    target_.connection->execute("DELETE FROM " +
                                rows_where(target_.queries.own_rows(table_), condition));
  }

  void blank(const std::string& name) {
    target_.connection->execute(
        fmt::format("UPDATE {} SET {} = NULL", target_.queries.own_rows(table_), quote(name)));
  }

  void retype(const DeclaredColumn& wanted) {
    const Column old = column(wanted.name);
    const TableShape table = ancestor_with(target_, member_, old.name).value_or(table_);
    const auto convert = [&] {
      target_.ddl.retype_column(table, *table.column(old.name), wanted.declaration);
    };
    if (const auto error = attempt_ddl(target_, convert)) {
      const bool by_a_value =
          error->fault() == Fault::BadValue || error->fault() == Fault::UniqueViolation;
      if (!by_a_value && wanted.is_renewal && target_.ddl.ddl_is_transactional()) {
        return log::warning("{}: column {} keeps its old type: {}", to_string(table_.name),
                            spell(old.name), error->what());
      }
      if (!by_a_value || !refresh_follows_) throw DatabaseError(*error);
      if (contains(matching_key_, old.name)) matching_key_.clear();
      wanted.is_key || !old.nullable ? erase_rows() : blank(old.name);
      convert();
    }
    log::info("altered {}: column {} is now {}", to_string(table_.name), spell(old.name),
              wanted.declaration);
    look_again();
  }

  Target& target_;
  const Member& member_;
  bool refresh_follows_;
  BeforeLosingRows before_losing_rows_;
  TableShape table_;
  Strings matching_key_;
};

}  // namespace

Mapping alter_target_table(Target& target, const Member& member, const Mapping& before,
                           const MappingUpdate& update, bool refresh_follows,
                           const BeforeLosingRows& before_losing_rows) {
  return TableAlterer(target, member, refresh_follows, before_losing_rows).run(before, update);
}

std::optional<TableShape> ancestor_with(Target& target, const Member& member,
                                        const std::string& column) {
  if (!member.created_target && !member.is_way_back) return std::nullopt;
  for (const TableName& name : target.ddl.ancestors_of(member.target)) {
    TableShape table = require_target_table(target, name);
    if (table.column(column) != nullptr) return table;
  }
  return std::nullopt;
}

TableShape altered_shape(Target& target, const AlterationPlan& plan, const TableName& scratch) {
  TableShape table = plan.table;
  std::erase_if(table.columns,
                [&](auto& column) { return contains(plan.superseded, column.name); });
  std::vector<DeclaredColumn> declared = plan.retyped;
  declared.insert(declared.end(), plan.added.begin(), plan.added.end());
  if (declared.empty()) return table;

  const std::string definitions = join(declared, ", ", [&target](const DeclaredColumn& each) {
    target.types.require_valid_name(each.name);
    return quote(each.name) + " " + each.declaration;
  });
  drop_if_exists(target, scratch);
  target.ddl.create_keyless(scratch, definitions);
  for (const Column& described : require_target_table(target, scratch).columns) {
    Column* column = find_by(table.columns, &Column::name, described.name);
    if (column == nullptr) column = &table.columns.emplace_back(described);
    column->type = described.type;
    column->compares_exactly = described.compares_exactly;
    if (described.type.kind != TypeKind::Integer) column->sequence.reset();
  }
  drop_if_exists(target, scratch);
  return table;
}

void require_no_own_column_taken(Target& target, const Member& member, const Mapping& before,
                                 const MappingUpdate& update) {
  if (member.kind->appends() || member.target_filter) return;  // no value would be overwritten
  const TargetTypes& engine = target.types;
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

    const bool added_with_default = held->has_default && member.state == MemberState::NeedsRefresh;
    const bool clashes =
        rename != nullptr
            ? find_column(engine, table, rename->from) != nullptr
            : !added_with_default && holds_rows(target, table, quote(held->name) + " IS NOT NULL");
    if (!clashes || ancestor_with(target, member, held->name)) continue;
    throw MemberError(member.target,
                      fmt::format("the source now has a column {}, and the target has one of its "
                                  "own by that name. Rename or drop the target's.",
                                  spell(held->name)));
  }
}

std::optional<DatabaseError> attempt_ddl(Target& target, const std::function<void()>& step) {
  const bool can_undo = target.ddl.ddl_is_transactional();
  try {
    std::optional<Savepoint> savepoint;
    if (can_undo) savepoint.emplace(target.store());
    step();
    if (savepoint) savepoint->keep();
    return std::nullopt;
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    if (!can_undo) target.connection->set_spoiled(false);
    return error;
  }
}

void rename_target_table(Target& target, const TableName& from, const TableName& to) {
  Connection& connection = *target.connection;
  const TargetTypes& engine = target.types;
  const bool is_same_name =
      from.schema == to.schema && engine.fold_table(from.table) == engine.fold_table(to.table);
  if (is_same_name || !connection.table_exists(from)) return;
  if (connection.name_is_taken(to)) {
    throw MemberError(
        from, fmt::format("its source was renamed, but {} exists already. Rename or drop "
                          "that, or set the member's target_prefix to NULL to keep the name.",
                          to_string(to)));
  }
  target.types.require_valid_name(to.table);
  target.ddl.rename_table(from, to);
  log::info("renamed {} to {}", to_string(from), to_string(to));
}

void following_change(const Target& target, const Member& member, const TableName& source,
                      const std::function<void()>& step) {
  try {
    step();
  } catch (const MemberError&) {
    throw;
  } catch (const Error& error) {
    if (error.code() == ExitCode::TryLater) throw;
    // A whole sentence has a remedy of its own.
    if (dynamic_cast<const UsageError*>(&error) != nullptr &&
        std::string_view(error.what()).ends_with('.'))
      throw UnfollowedChange(member.target, fmt::format("cannot follow the change to {}: {}",
                                                        to_string(source), error.what()));
    const bool may_alter = target.types.can(Ability::DefineTables);
    const char* remedy =
        member.keeps_names()
            ? "If rows that it keeps are in the way, delete or correct those. Otherwise make"
            : "Make";
    const char* otherwise = "";
    if (may_alter && error.code() == ExitCode::Usage) {
      otherwise = ", or let Apply's user alter it";
    } else if (target.versions != nullptr && member.is_plain_copy()) {
      otherwise =
          ". If it is sorted by that column, make its table of versions anew on each server "
          "instead, and run 'synchpoint-apply refresh'";
    }
    throw UnfollowedChange(
        member.target,
        fmt::format(
            "cannot follow the change to {}: {}. {} the same change to the target by hand{}.",
            to_string(source), error.what(), remedy, otherwise));
  }
}

}  // namespace synchpoint::apply
