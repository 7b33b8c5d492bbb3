#include "apply/refresh/schema_follower.hpp"

#include <set>
#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/ccd_registration.hpp"
#include "apply/mapping/distribution.hpp"
#include "apply/mapping/expression.hpp"
#include "apply/mapping/familiar_types.hpp"
#include "apply/mapping/pending_change.hpp"
#include "apply/mapping/row_detail.hpp"
#include "apply/mapping/spent_columns.hpp"
#include "apply/mapping/target_alteration.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/mapping/view_registration.hpp"
#include "apply/model/view_basis.hpp"
#include "apply/refresh/reshape.hpp"
#include "apply/refresh/stage.hpp"
#include "apply/schema/keeper.hpp"
#include "apply/schema/twin_tables.hpp"
#include "apply/store/ccd_progress.hpp"
#include "apply/store/history_notes.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

// Ends a change to the member's table by storing what the member now is. `also` may change `next`.
void store_member(Source& source, LockedSet& set, DdlTransaction& transaction, Member& member,
                  Member& next, const std::function<void()>& also) {
  Target& target = set.target;
  fault_point("apply-after-ddl");
  transaction.end_of_ddl();
  target.control.fence(set.row);
  target.control.rename_member(set.name(), member.id(), next.id());
  also();
  set.save(next);
  // First, so that a crash leaves a row that holds the CD rows under one name or the other.
  if (next.target != member.target) {
    source.control->rename_target(set.reader(), member.id(), next.target);
  }
  transaction.commit();
  member = next;
}

// Over a CD row, a filter would read NULL for a column that is gone, and let no row through.
void require_sound_filter(Source& source, const Member& member, const Registration& registration) {
  try {
    examine_filters(source, registration, member);
    require_known_rows(member, registration);
  } catch (const UsageError& error) {
    throw MemberError(member.target,
                      fmt::format("{} Subscribe it again with another --where.", error.what()));
  }
}

HistoryNote note_of_change(const LockedSet& set, const Member& member,
                           const Registration& registration, const Mapping& before,
                           const MappingUpdate& update) {
  HistoryNote note{.type = HistoryNote::Type::SchemaChange,
                   .description = join(update.changes, "; "),
                   .after = member.recorded_synchpoint,
                   .after_time = time_at(set.row, member.recorded_synchpoint),
                   .columns = fed_columns(member, before)};
  for (const MappedColumn& mapped : update.mapping) {
    const RegisteredColumn* column = source_column(registration, mapped);
    if (column == nullptr || mapped.before_image) continue;
    if (FedColumn* fed = find_by(note.columns, &FedColumn::column, mapped.target_name)) {
      if (mapped.dropped) fed->last_fed = column->last_synchpoint;
    } else if (column->initial_value &&
               find_by(before, &MappedColumn::target_name, mapped.target_name) == nullptr) {
      note.lacking.push_back(mapped.target_name);
    }
  }
  const auto key_of = [](const std::vector<FedColumn>& columns) {
    return join(columns, "", [](auto& fed) { return fed.is_key ? quote(fed.column) : ""; });
  };
  if (note.description.empty() &&
      key_of(note.columns) != key_of(fed_columns(member, update.mapping)))
    note.description = "its key has changed";
  return note;
}

void note_in_history(const LockedSet& set, const Member& member, const HistoryNote& change,
                     bool is_remade) {
  if (!member.recorded_synchpoint) return;
  Connection& target = set.target.store();
  if (!change.description.empty()) add_note(target, set.name(), member.id(), change);
  if (!is_remade) return;
  add_note(target, set.name(), member.id(),
           {HistoryNote::Type::Gap,
            "its table was missing, and was made again",
            {},
            member.recorded_synchpoint});
  raise_ccd_floor(target, member, *member.recorded_synchpoint);
}

// A rebuilt SQLite table has lost its triggers. They are back before the transaction ends, so that
// is no gap. Returns the position up to which the replica has none.
std::optional<Position> follow_own_ddl(Target& target, const Member& member) {
  if (!target.session.has_one_writer()) return member.upload_checked;
  target.as_source().gather_changes();
  return target.as_source().progress().synchpoint;
}

// Whether the user has ordered a standard refresh of a table that Apply created with types that it
// no longer gives. A refresh that Apply needs by itself has cost the member its position.
bool is_to_be_renewed(Source& source, const LockedSet& set, const Member& member) {
  if (const auto pending = pending_change_of(member); pending && pending->update.renews_types)
    return true;
  const bool is_ordered =
      member.wants_reload() && member.refresh_mode == RefreshMode::Standard &&
      (member.refresh_only ? member.refresh_ordered : member.load_synchpoint.has_value());
  Target& target = set.target;
  if (!is_ordered || !member.created_target || !member.is_expendable() ||
      !target.connection->table_exists(member.target))
    return false;
  introduce_source(source, target);
  return has_outdated_column(target.types, member, require_target_table(target, member.target),
                             set.mapping_of(member));
}

// Brings one member in line with its registration.
class MemberFollower {
 public:
  MemberFollower(Source& source, LockedSet& set, Member& member, const Registration& registration)
      : source_(source),
        set_(set),
        target_(set.target),
        member_(member),
        registration_(registration),
        next_(member) {}

  void run() {
    follow_mapping();
    const HistoryNote change = note_of_change(set_, next_, registration_, before_, update_);
    const bool is_renamed = next_.target != member_.target;
    if (is_renamed) Stage(set_, member_).drop();
    DdlTransaction transaction(target_);
    if (is_renamed) rename_target_table(target_, member_.target, next_.target);
    const bool is_remade = refresh_follows() && !target_.connection->table_exists(next_.target);
    is_remade ? remake_table() : change_table();
    if (target_.versions != nullptr && !awaits_rebuild(target_, next_))
      target_.versions->expose(next_.target);
    if (target_.ddl.ddl_is_transactional()) drop_defaults();
    if (next_.upload_start) next_.upload_checked = follow_own_ddl(target_, next_);
    if (next_.kind->uploads()) note_transition(next_, before_, update_.mapping);
    store_member(source_, set_, transaction, member_, next_, [&] {
      if (news_) set_.report(next_, *news_);
      if (next_.pending_change) return keep_mapping(is_renamed);
      adopt_mapping(set_, next_, update_, registration_);
      // Until its refresh, it may lack values that did not convert.
      if (refresh_follows() && next_.kind->starts_full()) suspend_ccd(target_.store(), next_);
      note_in_history(set_, next_, change, is_remade);
      note_filled_columns();
    });
    drop_defaults();
    if (is_tied_) drop_references(source_, set_, next_.target);
  }

 private:
  bool refresh_follows() const {
    return next_.wants_reload() || (next_.refresh_only && !next_.wants_repair());
  }

  void follow_mapping() {
    before_ = set_.mapping_of(member_);
    const bool by_name = member_.shape_level == 0 || registration_.view ||
                         member_.registration_id != registration_.id;
    update_ = follow_columns(member_, before_, registration_, by_name,
                             target_.control.has_masks(set_.name()));
    update_.renews_types = is_to_be_renewed(source_, set_, member_);
    if (const auto pending = pending_change_of(member_))
      update_.binary_columns = pending->update.binary_columns;
    const bool reuses_names = !member_.keeps_names() || member_.refresh_replaces_rows();
    if (by_name && reuses_names) before_ = with_ids_of(before_, registration_);
    if (registration_.view) examine_view(source_, registration_, member_);
    examine_expressions(source_, registration_, member_, update_.mapping);
    require_sound_filter(source_, member_, registration_);
    if (reuses_names) free_reused_names();
    require_distinct_names(target_.types, registration_.source, update_.mapping);

    next_.source = registration_.source;
    next_.target = member_.target_for(registration_.source);
    next_.registration_id = registration_.id;
    next_.shape_level = registration_.shape_level;
    next_.defers_key = registration_.deferrable_key;
    next_.excluded_columns = update_.excluded;
    next_.listed_columns = update_.listed;
    next_.waiting_columns = update_.waiting;
    note_spent(next_, update_.retired);
    next_.store_need = store_need(source_, registration_, next_, update_.mapping);
    // Never less, since changes of the old shape may be waiting.
    next_.row_detail = std::max<std::optional<RowDetail>>(
        member_.row_detail, needed_detail(*source_.engine, next_, update_.mapping, registration_));
    if (registration_.view)
      next_.view_tables = map_to(base_tables(registration_), &Registration::source);
    if (std::exchange(next_.pending_change, {})) require_reload();
    if (!member_.kind->appends()) require_old_values(next_, update_.mapping, registration_);
  }

  // A column whose name has passed to another source column is fed by that one, from a refresh on.
  // Capture may not ask for it: it remembers only a column's last two names.
  void free_reused_names() {
    const auto name_of = [this](const MappedColumn& mapped) {
      return target_.types.fold_column(mapped.target_name);
    };
    for (const MappedColumn& mapped : live_columns(update_.mapping)) {
      const MappedColumn* old = find_by(before_, name_of, name_of(mapped));
      if (old == nullptr || is_same_source(*old, mapped)) continue;
      std::erase_if(update_.mapping, [&](const MappedColumn& kept) {
        return kept.dropped && name_of(kept) == name_of(mapped);
      });
      require_reload(fmt::format("the name {} passed to another column", spell(old->target_name)));
    }
  }

  // Without its position the member cannot be taken back to Loaded, nor merely repaired.
  void require_reload(const std::optional<std::string>& reason = {}) {
    if (reason && !refresh_follows()) news_ = "it needs a refresh, because " + *reason;
    life::forfeit_position(next_);
  }

  void remake_table() {
    next_.created_target = true;
    if (set_.row.whole_schema && mirrors_its_table(next_, update_.mapping) &&
        speak_alike(source_, target_)) {
      create_twin_tables(source_, target_, {next_.target});
      if (target_.connection->table_exists(next_.target)) return;
    }
    choose_familiar_types(source_, target_, next_, registration_, {}, update_.mapping);
    create_target_table(source_, target_, next_, update_.mapping, registration_);
  }

  // Such a column was filled by updates, and would be empty until they arrive. They changed every
  // row, so a refresh costs no more than they do.
  bool adds_required_column(const AlterationPlan& plan) const {
    if (plan.added.empty() || registration_.disable_refresh || next_.is_loaded_by_user())
      return false;
    const TableShape source = source_.engine->describe(registration_.source).value_or(TableShape());
    return any_of(update_.mapping, [&](const MappedColumn& mapped) {
      const Column* column =
          mapped.is_plain() ? source.column(mapped.source_name.value()) : nullptr;
      return column != nullptr && !column->nullable &&
             find_by(plan.added, &DeclaredColumn::name, mapped.target_name) != nullptr;
    });
  }

  // Those that the source has added with a constant default.
  Mapping filled_columns() const {
    Mapping filled = live_columns(update_.mapping);
    std::erase_if(filled, [this](const MappedColumn& mapped) {
      const RegisteredColumn* column = mapped.is_plain() && !mapped.before_image
                                           ? source_column(registration_, mapped)
                                           : nullptr;
      return column == nullptr || !column->initial_value ||
             find_by(before_, &MappedColumn::column_id, mapped.column_id) != nullptr;
    });
    return filled;
  }

  void note_filled_columns() const {
    for (const MappedColumn& mapped :
         next_.recorded_synchpoint && !next_.kind->starts_full() ? filled_columns() : Mapping()) {
      add_note(target_.store(), set_.name(), next_.id(),
               {HistoryNote::Type::Refresh,
                fmt::format("the source's rows have changed in a way that it does not show, "
                            "because column {} was added with a default",
                            spell(mapped.source_name.value())),
                next_.recorded_synchpoint,
                std::max(next_.recorded_synchpoint.value(),
                         source_column(registration_, mapped)->initial_commitseq)
                    .next()});
    }
  }

  // They are added likewise, where the table is a mere copy. Returns one that is left without its
  // values.
  std::optional<std::string> add_filled_columns() {
    for (const MappedColumn& mapped : filled_columns()) {
      if (!add_filled_column(mapped, source_column(registration_, mapped)->initial_value.value()))
        return mapped.source_name;
      before_.push_back(mapped);
    }
    return std::nullopt;
  }

  // Defaults wait for `finish`. But until the mapping has committed, they are what tells a later
  // run that the values in these columns are not the user's.
  void drop_defaults() {
    for (const std::string& column : std::exchange(added_with_defaults_, {}))
      target_.ddl.drop_default(next_.target, column);
  }

  // Those that come before a filled one, so that the table has its source's order.
  void add_columns(const TableShape& table, std::span<const DeclaredColumn> columns) const {
    for (const DeclaredColumn& each : columns) {
      target_.types.require_valid_name(each.name);
      target_.ddl.add_column(table.name, each.name, each.declaration);
    }
  }

  bool add_filled_column(const MappedColumn& mapped, const std::string& value) {
    const bool is_copy = next_.is_expendable() && next_.kind->writer() == TargetKind::Writer::Copy;
    if (!is_copy || !target_.types.can(Ability::DefineTables)) return false;
    const TableShape table = require_target_table(target_, next_.target);
    // One that it has inherited was filled with its ancestor's.
    if (find_column(target_.types, table, mapped.target_name) != nullptr)
      return ancestor_with(target_, next_, mapped.target_name).has_value();
    const AlterationPlan plan =
        plan_alteration(target_.types, next_, table, before_, update_, false);
    const DeclaredColumn* declared = find_by(plan.added, &DeclaredColumn::name, mapped.target_name);
    if (declared == nullptr) return false;
    const TableShape coming = altered_shape(target_, {.added = {*declared}, .table = table},
                                            Stage(set_, next_).scratch());
    auto written = written_column(target_.types, next_, mapped, *coming.column(declared->name));
    if (written) written->rule.comparand = "?";
    const auto constant = written ? literal_for(target_.queries, *written, value) : std::nullopt;
    if (!constant || attempt_ddl(target_, [&] {
          if (set_.row.whole_schema) add_columns(table, {plan.added.data(), declared});
          target_.ddl.add_filled_column(table.name, declared->name, declared->declaration,
                                        *constant);
        }))
      return false;
    added_with_defaults_.push_back(declared->name);
    log::info("altered {}: ADD COLUMN {} DEFAULT {}", to_string(table.name), spell(declared->name),
              clip(*constant, 100));
    return true;
  }

  // Of a table that keeps versions, which cannot be altered in the columns that place its rows.
  bool disturbs_sorting() {
    const auto key_of = [](const Mapping& mapping) {
      std::set<std::string> key;
      for (const MappedColumn& mapped : live_columns(mapping)) {
        if (mapped.is_key) key.insert(mapped.target_name);
      }
      return key;
    };
    if (key_of(before_) != key_of(update_.mapping)) return true;
    const TableShape table = require_target_table(target_, next_.target);
    const AlterationPlan plan =
        plan_alteration(target_.types, next_, table, before_, update_, false);
    return any_of(table.versioning.value().placing_columns, [&](const std::string& name) {
      const DeclaredColumn* retyped = find_by(plan.retyped, &DeclaredColumn::name, name);
      return find_by(update_.renames, &ColumnRename::from, name) != nullptr ||
             (retyped != nullptr && retyped->declaration != table.column(name)->type.declaration);
    });
  }

  // Alters it now, unless that can wait for the rows of a refresh; see apply/refresh/reshape.hpp.
  void change_table() {
    if (target_.versions != nullptr && next_.is_rebuilt_by_refresh() && disturbs_sorting())
      require_reload("the columns by which it is sorted have changed");
    follow_type_renames(target_, next_, before_, update_.mapping);
    provide_types(source_, target_, next_, update_.mapping);
    choose_familiar_types(source_, target_, next_, registration_, before_, update_.mapping);
    if (next_.kind->starts_full() && !refresh_follows()) {
      if (const auto unfilled = add_filled_columns())
        require_reload(fmt::format("column {} was added with a default", spell(*unfilled)));
    }
    // The table keeps its old columns, so the member cannot go on without the refresh.
    if (awaits_rebuild(target_, next_)) return require_reload();
    require_no_own_column_taken(target_, next_, before_, update_);
    if (next_.is_expendable() && target_.types.can(Ability::DefineTables) &&
        target_.versions == nullptr) {
      const TableShape table = require_target_table(target_, next_.target);
      const AlterationPlan plan =
          plan_alteration(target_.types, next_, table, before_, update_, true);
      const bool has_old_rows = !plan.empty() && holds_rows(target_, table);
      if (has_old_rows && !refresh_follows() && adds_required_column(plan))
        require_reload("it has a new NOT NULL column");
      if (has_old_rows && refresh_follows()) {
        require_reload();
        next_.pending_change = to_json(PendingChange{before_, update_});
        // Where DDL commits by itself, the server's refusal would come too late.
        is_tied_ = set_.row.whole_schema && !target_.ddl.ddl_is_transactional() &&
                   any_of(plan.retyped, [&](const DeclaredColumn& each) {
                     const Column* column = table.column(each.name);
                     return column != nullptr && target_.types.is_tied_to_others(table, *column);
                   });
        return;
      }
    }
    update_.mapping = alter_target_table(target_, next_, before_, update_,
                                         refresh_follows() && next_.is_expendable());
  }

  // The table still has its old columns, but the member has its new name and registration.
  void keep_mapping(bool is_renamed) {
    target_.control.save_mapping(set_.row, next_.id(), before_);
    if (is_renamed) register_ccd(target_, set_.name(), next_, before_, registration_);
  }

  Source& source_;
  LockedSet& set_;
  Target& target_;
  Member& member_;
  const Registration& registration_;
  Member next_;
  Mapping before_;
  MappingUpdate update_;
  Strings added_with_defaults_;
  std::optional<std::string> news_;
  bool is_tied_ = false;
};

// Frees the member's name for another that was given it, as when two tables swap theirs. Its stage
// and its registration as a CCD go by that name too.
void step_aside(Source& source, LockedSet& set, Member& member, const Registration& registration) {
  Target& target = set.target;
  Member next = member;
  next.target.table = fmt::format("ibmsnap_renaming_{:x}", hash_bytes(quote(member.target)));
  const Mapping mapping = set.mapping_of(member);
  Stage(set, member).drop();
  DdlTransaction transaction(target);
  rename_target_table(target, member.target, next.target);
  store_member(source, set, transaction, member, next,
               [&] { register_ccd(target, set.name(), next, mapping, registration); });
}

bool is_behind(Source& source, const LockedSet& set, const Member& member,
               const Registration& registration) {
  if (member.registration_id != registration.id || member.shape_level != registration.shape_level ||
      !member.row_detail)
    return true;
  if (member.state == MemberState::Staged) return false;
  // The user may have altered the table, or subscribed it again, since a change was put off.
  return member.pending_change || is_to_be_renewed(source, set, member) ||
         (member.wants_reload() && !set.target.connection->table_exists(member.target));
}

}  // namespace

void follow_unregistered(Source& source, LockedSet& set, Member& member,
                         const Registration& table) {
  const Mapping mapping = set.mapping_of(member);
  const MappingUpdate followed =
      follow_columns(member, mapping, table, true, set.target.control.has_masks(set.name()));
  if (followed.mapping != mapping || followed.waiting != member.waiting_columns ||
      member.pending_change || member.shape_level == kNoShapeLevel ||
      !set.target.connection->table_exists(member.target) || is_to_be_renewed(source, set, member))
    MemberFollower(source, set, member, table).run();
}

void follow_schema_changes(Source& source, LockedSet& set, SourceState& state) {
  std::vector<Member*> behind;
  for (Member& member : set.members) {
    if (!member.is_set_aside() && is_behind(source, set, member, *state.registration_of(member)))
      behind.push_back(&member);
  }
  // A column that is added to an ancestor is added to its heirs.
  if (set.row.whole_schema) {
    std::map<const Member*, size_t> depths;
    for (const Member* member : behind)
      depths[member] = set.target.ddl.ancestors_of(member->target).size();
    std::stable_sort(behind.begin(), behind.end(),
                     [&depths](auto* a, auto* b) { return depths[a] < depths[b]; });
  }
  // The member that holds the name which this one is to get, and has yet to give it up.
  const auto blocker = [&](const Member* member) -> Member* {
    const TableName name = member->target_for(state.registration_of(*member)->source);
    Member** holder = name == member->target ? nullptr : find_by(behind, &Member::target, name);
    return holder == nullptr || *holder == member ? nullptr : *holder;
  };
  while (!behind.empty()) {
    const auto next = std::find_if(behind.begin(), behind.end(), std::not_fn(blocker));
    Member& member = next != behind.end() ? **next : *blocker(behind.front());
    Registration& registration = *state.registration_of(member);
    following_change(set.target, member, registration.source, [&] {
      if (next == behind.end()) return step_aside(source, set, member, registration);
      source.read_columns_of(registration);
      MemberFollower(source, set, member, registration).run();
      behind.erase(next);
    });
  }
}

}  // namespace synchpoint::apply
