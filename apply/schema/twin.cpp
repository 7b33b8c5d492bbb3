#include "apply/schema/twin.hpp"

#include <ranges>

#include "apply/engines/registry.hpp"
#include "apply/mapping/bound_member.hpp"
#include "apply/schema/inventory.hpp"

namespace synchpoint::apply {
namespace {

using Role = SchemaObject::Role;
using ObjectStage = SchemaObject::Stage;

constexpr int kMostAttempts = 3;  // that succeed, at one object in one go

bool is_partition(const SchemaObject& object) { return object.kind == "partition"; }

bool has_labels_of(const SchemaObject& held, const SchemaObject& wanted) {
  const Strings words = map_to(tokenize(held.text), &Token::text);
  return !any_of(tokenize(wanted.text),
                 [&words](auto& token) { return !contains(words, token.text); });
}

std::string_view partition_key(const SchemaObject& table) {
  const size_t start = table.text.rfind(") PARTITION BY ");
  return start == std::string::npos ? "" : std::string_view(table.text).substr(start);
}

// Trying again would only read the table again.
bool is_by_rows(const DatabaseError& error) {
  return error.fault() == Fault::UniqueViolation || error.fault() == Fault::ForeignKeyViolation ||
         error.fault() == Fault::BadValue;
}

}  // namespace

Twin::Twin(Source& source, LockedSet& set, const std::vector<Member>& others, SchemaReport& report)
    : source_(source),
      set_(set),
      target_(set.target),
      is_whole_(others.empty()),
      report_(report),
      reader_(schema_reader(*target_.connection)),
      writer_(schema_writer(*target_.connection)),
      in_order_(objects_by_stage(source)),
      stored_(read_kept_objects(target_.store(), set.name())),
      kept_(stored_) {
  const Strings unknown = reader_->unknown_kinds();
  std::erase_if(in_order_,
                [&unknown](const SchemaObject& object) { return contains(unknown, object.kind); });
  for (const SchemaObject& object : in_order_) wanted_[id_of(object)] = &object;
  for (Member& member : set.members) members_[member.target] = &member;
  read_target();
}

void Twin::read_target() {
  held_.clear();
  held_order_.clear();
  for (SchemaObject& object : reader_->objects())
    held_[held_order_.emplace_back(id_of(object))] = std::move(object);
  note_what_is_alike();
}

// And what was just made is alike, however this server spells it.
void Twin::note_what_is_alike() {
  int64_t place = 0;
  for (const SchemaObject& wanted : in_order_) {
    const std::string id = id_of(wanted);
    const auto held = held_.find(id);
    const bool is_quiet = needs_quiet(set_, wanted);
    const bool is_made =
        just_made_.contains(id) && (held != held_.end() || is_quiet || wanted.is_vacant);
    const bool is_equal = held != held_.end() && held->second.text == wanted.text;
    place += wanted.wake.empty() ? 0 : 1;
    const bool is_alike = is_made || (is_equal && !is_quiet);
    if (!is_alike || (wanted.home && !members_.contains(*wanted.home))) continue;
    // No statement takes a label from an enum.
    if (!is_equal && wanted.kind == "type") continue;
    const bool wakes = is_quiet || wanted.quiet_create.empty();
    kept_[id] = {wanted.kind,
                 wanted.name,
                 wanted.home,
                 definition_digest(wanted.text),
                 held == held_.end() ? "" : definition_digest(held->second.text),
                 wakes ? wanted.wake : Strings(),
                 wanted.wake.empty() ? 0 : place};
  }
  just_made_.clear();
  follow_renamed_tables();
  std::erase_if(kept_, [this](const auto& entry) {
    return !wanted_.contains(entry.first) && !held_.contains(entry.first);
  });
}

// What belongs to a table is named after it.
void Twin::follow_renamed_tables() {
  std::vector<KeptObject> vanished;
  for (const auto& [id, object] : kept_) {
    if (object.table && !held_.contains(id) && !wanted_.contains(id)) vanished.push_back(object);
  }
  for (const auto& entry : held_) {
    const SchemaObject& held = entry.second;
    const auto was_it = [&held](const KeptObject& object) {
      return object.kind == held.kind && object.table == held.home &&
             mentions(object.name, held.bare_name);
    };
    if (!wanted_.contains(entry.first) && any_of(vanished, was_it))
      kept_.try_emplace(entry.first, KeptObject{held.kind, held.name, held.home});
  }
}

bool Twin::is_in_line(const SchemaObject& wanted) const {
  const auto kept = kept_.find(id_of(wanted));
  const auto held = held_.find(id_of(wanted));
  return kept != kept_.end() && kept->second.source_digest == definition_digest(wanted.text) &&
         kept->second.target_digest ==
             (held == held_.end() ? "" : definition_digest(held->second.text)) &&
         (!needs_quiet(set_, wanted) || !kept->second.wake.empty());
}

// Whether the member has followed its table's columns and key as far as the source has them now.
bool Twin::is_in_step(const Member& member) {
  const auto [known, is_new] = in_step_.try_emplace(member.target, false);
  if (!is_new || member.pending_change || member.is_set_aside() != member.refresh_only)
    return known->second;
  const auto table = source_.engine->describe(member.source);
  if (!table) return false;
  Strings columns;
  Strings key;
  for (const MappedColumn& mapped : live_columns(set_.mapping_of(member))) {
    if (!mapped.source_name) continue;
    const Column* column = table->column(*mapped.source_name);
    if (column == nullptr || !column->type.is_declared_as(mapped.type)) return false;
    columns.push_back(column->name);
    if (mapped.is_key) key.push_back(column->name);
  }
  return known->second = columns.size() == table->columns.size() &&
                         (key.empty() || any_of(table->unique_keys, [&key](const UniqueKey& each) {
                            return std::is_permutation(key.begin(), key.end(), each.columns.begin(),
                                                       each.columns.end());
                          }));
}

bool Twin::is_ours_to_change(const SchemaObject& object) {
  if (!object.home) return is_whole_;
  const auto member = members_.find(*object.home);
  return member != members_.end() &&
         (is_partition(object) ? !member->second->is_set_aside() : is_in_step(*member->second));
}

// Those that others may build on come last. A stand-in goes once the table has all its own.
std::vector<const SchemaObject*> Twin::outlived() const {
  std::vector<const SchemaObject*> objects;
  for (const std::string& id : std::views::reverse(held_order_)) {
    const auto held = held_.find(id);
    if (held == held_.end() || wanted_.contains(id) || held->second.drop.empty()) continue;
    const SchemaObject& object = held->second;
    const auto is_lacking = [&](const SchemaObject& wanted) {
      return wanted.home == object.home && wanted.stage == ObjectStage::Table &&
             !held_.contains(id_of(wanted));
    };
    if (object.is_stand_in ? !any_of(in_order_, is_lacking) : kept_.contains(id))
      objects.push_back(&object);
  }
  return objects;
}

void Twin::settle(const Choice& may_drop, const Choice& may_make) {
  for (bool has_progressed = true; has_progressed && !report_.changes_nothing();) {
    has_progressed = false;
    for (const SchemaObject* held : outlived()) {
      const auto member = held->home ? members_.find(*held->home) : members_.end();
      const bool is_lost =
          member != members_.end() && member->second->state == MemberState::Dropped;
      if (may_drop(*held) && (is_lost ? held->role == Role::Refers : is_ours_to_change(*held)))
        has_progressed |= drop(*held);
    }
    for (const SchemaObject& wanted : in_order_) {
      if (!is_in_line(wanted) && !wanted.create.empty() && may_make(wanted) &&
          is_ours_to_change(wanted))
        has_progressed |= make(wanted);
    }
    if (has_progressed) read_target();
    save();
    throw_if_stop_requested();
  }
  notice_lost_generation();
}

void Twin::save() {
  save_kept_objects(target_.store(), set_.name(), std::exchange(stored_, kept_), kept_);
}

// Apply does not write a generated column, so one that has become plain may have missed values.
void Twin::notice_lost_generation() {
  for (const auto& [name, columns] : std::exchange(generated_, {})) {
    const auto table = target_.connection->describe(name);
    const auto is_plain = [&table](const std::string& each) {
      const Column* column = table ? table->column(each) : nullptr;
      return column != nullptr && !column->generation;
    };
    Member& member = *members_.at(name);
    if (any_of(columns, is_plain) && !member.wants_reload())
      order_reload(set_, member, "a column of it is no longer generated");
  }
}

void Twin::note_generated_columns(const SchemaObject& object) {
  if (!object.home || generated_.contains(*object.home) || !members_.contains(*object.home) ||
      (object.role != Role::Computes && object.role != Role::HoldsRows))
    return;
  Strings& names = generated_[*object.home];
  for (const Column& column :
       target_.connection->describe(*object.home).value_or(TableShape()).columns) {
    if (column.generation) names.push_back(column.name);
  }
}

bool Twin::holds_rows(const SchemaObject& partition) const {
  return target_.connection->query_flag("SELECT true FROM " + partition.name + " LIMIT 1");
}

// The user's own views must not go with ours.
void Twin::require_only_kept_ones_gone() {
  std::set<std::string> left;
  for (const SchemaObject& object : reader_->objects()) left.insert(id_of(object));
  for (const auto& [id, object] : held_) {
    if (left.contains(id) || kept_.contains(id) || wanted_.contains(id) || object.drop.empty() ||
        object.role == Role::Opens || object.is_stand_in)
      continue;
    throw DatabaseError(Fault::Other, "2BP01",
                        fmt::format("the target's own {} depends on it", object.title()));
  }
}

// All or nothing, where DDL has transactions.
std::optional<DatabaseError> Twin::replace(const SchemaObject* held, const Strings& create) {
  constexpr std::string_view kHasDependents = "2BP01";
  const auto attempt = [&](bool cascades) {
    return try_ddl(target_, [&] {
      if (held != nullptr)
        writer_->run(cascades ? Strings{held->drop.at(0) + " CASCADE"} : held->drop);
      if (!create.empty()) writer_->run(create);
      if (cascades) require_only_kept_ones_gone();
    });
  };
  auto error = attempt(false);
  return error && error->sqlstate() == kHasDependents && held != nullptr && held->may_cascade
             ? attempt(true)
             : error;
}

bool Twin::drop(const SchemaObject& held) {
  const std::string id = id_of(held);
  note_generated_columns(held);
  if (auto error = replace(&held, {})) {
    refusals_.insert_or_assign(id, *error);
    return false;
  }
  if (!held.is_vacant) report_.done("dropped " + held.title());
  kept_.erase(id);
  held_.erase(id);
  return true;
}

bool Twin::make(const SchemaObject& wanted) {
  const std::string id = id_of(wanted);
  const auto refused = refusals_.find(id);
  if (attempts_[id] >= kMostAttempts || (refused != refusals_.end() && is_by_rows(refused->second)))
    return false;
  // A grant would show rows that a policy is to hide, or lend Apply's own rights.
  if (wanted.role == Role::Opens && any_of(refusals_, [&](const auto& entry) {
        const auto other = wanted_.find(entry.first);
        return other != wanted_.end() && other->second->role == Role::Guards &&
               (wanted.home ? other->second->home == wanted.home
                            : other->second->subject == wanted.subject);
      }))
    return false;
  const auto found = held_.find(id);
  const SchemaObject* held = found == held_.end() ? nullptr : &found->second;
  if (wanted.kind == "table" && held == nullptr) return false;  // its member's next refresh does
  const bool is_quiet = needs_quiet(set_, wanted);
  const bool can_alter = held != nullptr && !wanted.alter.empty() && !is_quiet;
  const bool can_remake =
      held == nullptr || is_quiet || (!held->drop.empty() && held->role != Role::HoldsRows);
  if (!can_alter && !can_remake) return false;
  if (can_alter && wanted.kind == "table" && has_own_columns(*members_.at(*wanted.home)))
    return false;
  if (can_alter && wanted.kind == "type" && has_labels_of(*held, wanted)) return false;
  if (held != nullptr) note_generated_columns(*held);
  std::optional<DatabaseError> error;
  if (can_alter) error = replace(nullptr, wanted.alter);
  if (!can_alter || (error && can_remake && !is_by_rows(*error) && wanted.alter != wanted.create &&
                     target_.ddl.ddl_is_transactional()))
    error = replace(held != nullptr && !held->drop.empty() ? held : nullptr,
                    is_quiet ? wanted.quiet_create : wanted.create);
  if (error) {
    refusals_.insert_or_assign(id, *error);
    return false;
  }
  refusals_.erase(id);
  just_made_.insert(id);
  if (++attempts_[id] == 1 && !wanted.is_vacant)
    report_.done((held == nullptr ? "made " : "changed ") + wanted.title());
  return true;
}

// A partition's rows leave with the stream.
void Twin::follow() {
  read_target();
  provide_partitions();
  settle([this](const SchemaObject& held) { return !is_partition(held) || !holds_rows(held); },
         [](const SchemaObject& /*any*/) { return true; });
}

void Twin::drop_outlived() {
  provide_partitions();
  const auto restricts = [](const SchemaObject& object) {
    return object.role == Role::Restricts || object.role == Role::Refers;
  };
  for (const SchemaObject& wanted : in_order_) {
    const auto held = held_.find(id_of(wanted));
    if (restricts(wanted) && held != held_.end() && !is_in_line(wanted) &&
        is_ours_to_change(wanted))
      drop(held->second);
  }
  settle(
      [&](const SchemaObject& held) {
        return restricts(held) ||
               (held.stage != ObjectStage::Rest && !is_partition(held) && !held.is_stand_in);
      },
      [](const SchemaObject& wanted) { return wanted.stage != ObjectStage::Rest; });
}

void Twin::drop_in_the_way(const Obstacle& obstacle) {
  const auto is_in_the_way = [&obstacle](const SchemaObject& object) {
    const bool is_its_own = object.home && obstacle.table.value_or(*object.home) == object.home;
    const bool names_it = obstacle.table && mentions(object.text, obstacle.table->table);
    switch (obstacle.kind) {
      case Obstacle::Kind::Restriction: return is_its_own && object.role == Role::Restricts;
      case Obstacle::Kind::Reference:
        return object.role == Role::Refers && (is_its_own || names_it);
      case Obstacle::Kind::Dependent: break;
    }
    const bool hangs_on = object.role == Role::Restricts || object.role == Role::Refers ||
                          object.role == Role::ReadsTables || object.role == Role::Acts ||
                          object.kind == "policy" || (is_its_own && object.kind == "generation of");
    return hangs_on && (is_its_own || names_it);
  };
  for (const std::string& id : std::views::reverse(held_order_)) {
    const auto held = held_.find(id);
    if (held != held_.end() && kept_.contains(id) && is_in_the_way(held->second))
      drop(held->second);
  }
  // Where a constraint is a part of its table's text, it goes only with the table.
  for (const SchemaObject& wanted : in_order_) {
    if (wanted.kind == "table" && wanted.home == obstacle.table && !wanted.alter.empty() &&
        obstacle.kind == Obstacle::Kind::Restriction && report_.steps() == 0 &&
        held_.contains(id_of(wanted)) && !is_in_line(wanted))
      remake(held_.at(id_of(wanted)), "its constraints have changed with its columns");
  }
  save();
  notice_lost_generation();
}

// No statement changes how a table is partitioned, so the member's refresh makes it anew.
void Twin::remake_repartitioned_tables() {
  for (const SchemaObject& wanted : in_order_) {
    const auto held = held_.find(id_of(wanted));
    if (wanted.kind == "table" && held != held_.end() &&
        partition_key(wanted) != partition_key(held->second))
      remake(held->second, "it is now partitioned in another way");
  }
}

void Twin::remake(SchemaObject table, const std::string& reason) {
  const auto found = members_.find(table.home.value());
  if (found == members_.end()) return;
  Member& member = *found->second;
  if ((!member.created_target && !member.is_way_back) || member.is_set_aside()) return;
  order_reload(set_, member, reason);
  table.drop = {"DROP TABLE " + quote(member.target)};
  table.may_cascade = true;
  if (drop(table)) read_target();
}

// Or ones that the source has dropped, and whose values are to stay.
bool Twin::has_own_columns(const Member& member) const {
  const TableShape original = source_.engine->describe(member.source).value_or(TableShape());
  const Mapping mapping = member.sheds_columns() ? set_.mapping_of(member) : Mapping();
  return any_of(target_.connection->describe(member.target).value_or(TableShape()).columns,
                [&](const Column& column) {
                  return original.column(column.name) == nullptr &&
                         find_by(mapping, &MappedColumn::target_name, column.name) == nullptr;
                });
}

std::vector<TableName> Twin::provide_partitions() {
  if (report_.changes_nothing()) return {};
  std::vector<TableName> attached;
  const auto twin_of = [](const SchemaObject& object) {
    return id_of({.kind = is_partition(object) ? "table" : "partition", .name = object.name});
  };
  remake_repartitioned_tables();
  // One that was detached joins the set as a table. Capture has its rows taken from its parent.
  for (const SchemaObject* held : outlived()) {
    if (is_partition(*held) && wanted_.contains(twin_of(*held))) drop(*held);
  }
  for (const SchemaObject& wanted : in_order_) {
    if (!is_partition(wanted) || is_in_line(wanted) || !is_ours_to_change(wanted)) continue;
    if (const auto table = held_.find(twin_of(wanted)); table != held_.end()) {
      if (members_.contains(table->second.home.value())) attached.push_back(*table->second.home);
      continue;
    }
    if (make(wanted)) continue;
    // It was renamed, or has other bounds, or has taken those of one that is gone.
    std::vector<const SchemaObject*> stale = outlived();
    if (held_.contains(id_of(wanted))) stale.push_back(&held_.at(id_of(wanted)));
    std::erase_if(stale, [&](const SchemaObject* held) {
      return !is_partition(*held) || held->home != wanted.home;
    });
    Member& member = *members_.at(wanted.home.value());
    if (!member.wants_reload() &&
        any_of(stale, [this](const SchemaObject* held) { return holds_rows(*held); }))
      order_reload(set_, member, "its partitions were rearranged");
    for (const SchemaObject* held : stale) drop(*held);
    refusals_.erase(id_of(wanted));
    make(wanted);
  }
  if (!just_made_.empty()) read_target();
  save();
  return attached;
}

void Twin::list_drift() {
  const bool is_script = report_.occasion() == Occasion::Scripting;
  if (is_script) report_.script(writer_->dump_preamble());
  const auto reason_for = [this](const SchemaObject& object, const char* otherwise) {
    const auto refusal = refusals_.find(id_of(object));
    return refusal != refusals_.end() ? std::string(refusal->second.what()) : otherwise;
  };
  for (const SchemaObject* held : outlived()) {
    if (held->is_vacant || !is_ours_to_change(*held)) continue;
    if (is_script) report_.script(writer_->as_dump(held->drop));
    is_script
        ? report_.done(held->title())
        : report_.note(SchemaReport::Weight::Listed, held->title(),
                       "the source no longer has it, but " + reason_for(*held, "the target does"));
  }
  for (const SchemaObject& wanted : in_order_) {
    if (wanted.home && !members_.contains(*wanted.home)) {
      if (wanted.kind == "table" && is_whole_)
        report_.note(SchemaReport::Weight::Listed, wanted.title(), "it is not in the set");
    } else if (is_in_line(wanted)) {
      continue;
    } else if (is_script && !wanted.create.empty() && !held_.contains(id_of(wanted))) {
      report_.script(
          writer_->as_dump(needs_quiet(set_, wanted) ? wanted.quiet_create : wanted.create));
      report_.done(wanted.title());
    } else if (wanted.home || is_whole_) {
      const bool is_needed = wanted.role == Role::Restricts || wanted.role == Role::Refers ||
                             wanted.role == Role::Guards || wanted.stage == ObjectStage::Table;
      const char* otherwise = wanted.create.empty()
                                  ? "no statement can be had for it; make it by hand"
                              : report_.changes_nothing() || !is_ours_to_change(wanted)
                                  ? kNotYetMade
                                  : "it differs from the source's";
      const bool is_refused = refusals_.contains(id_of(wanted)) && is_needed;
      const bool is_due = report_.changes_nothing() && !wanted.create.empty();
      report_.note(is_due       ? SchemaReport::Weight::Due
                   : is_refused ? SchemaReport::Weight::Refused
                                : weight_of(wanted),
                   wanted.title(), reason_for(wanted, otherwise), wanted.bare_name);
    }
  }
}

}  // namespace synchpoint::apply
