#include "apply/cycle/schema_follower.hpp"

#include "apply/ccd/publication.hpp"
#include "apply/ccd/registration.hpp"
#include "apply/control/history_notes.hpp"
#include "apply/member/bound_member.hpp"
#include "apply/member/expression.hpp"
#include "apply/member/mapping_update.hpp"
#include "apply/member/old_values.hpp"
#include "apply/member/target_alteration.hpp"
#include "apply/refresh/stages.hpp"
#include "apply/replica/transition.hpp"
#include "apply/view/view_basis.hpp"
#include "apply/view/view_registration.hpp"
#include "common/fault_point.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

// A target whose name was derived from its source's follows a rename.
TableName followed_name(const Member& member, const TableName& new_source) {
  if (!member.target_prefix || member.source == new_source || member.keeps_names())
    return member.target;
  const bool keeps_schema = member.target.schema == member.mapped_name(member.source.schema);
  return {keeps_schema ? member.mapped_name(new_source.schema) : member.target.schema,
          *member.target_prefix + member.mapped_name(new_source.table)};
}

bool table_exists(const Target& target, const TableName& name) {
  return target.connection->dialect().table_exists(*target.connection, name);
}

// Ends a change to the member's table by storing what the member now is.
void store_member(SetInHand& hand, DdlTransaction& transaction, Member& member, Member next,
                  const Mapping& mapping, const std::function<void()>& also = {}) {
  Target& target = hand.target;
  fault_point("apply-after-ddl");
  transaction.end_of_ddl();
  target.control.fence(hand.set);
  target.control.rename_member(hand.set.name, member.id(), next.id());
  target.control.save_member(hand.set.name, next);
  target.control.save_mapping(hand.set, next.id(), mapping);
  if (also) also();
  // First, so that a crash leaves a row that holds the CD rows under one name or the other.
  if (next.target != member.target) {
    hand.source.control->rename_target(target.reader(hand.set), member.id(), next.target);
  }
  transaction.commit();
  member = next;
}

// Over a CD row, a filter would read NULL for a column that is gone, and let no row through.
void require_sound_filter(SetInHand& hand, const Member& member, const Registration& registration) {
  try {
    examine_filters(hand.source, registration, member);
    require_known_rows(member, registration);
  } catch (const UsageError& error) {
    throw MemberError(member.target,
                      fmt::format("{} Subscribe it again with another --where.", error.what()));
  }
}

void note_in_history(const SetInHand& hand, const Member& member, const MappingUpdate& update,
                     bool is_remade) {
  if (!member.recorded_synchpoint) return;
  Connection& target = *hand.target.connection;
  if (!update.changes.empty()) {
    add_note(
        target, hand.set.name, member.id(),
        {HistoryNote::Type::SchemaChange, join(update.changes, "; "), member.recorded_synchpoint});
  }
  if (!is_remade) return;
  add_note(target, hand.set.name, member.id(),
           {HistoryNote::Type::Gap,
            "its table was missing, and was made again",
            {},
            member.recorded_synchpoint});
  raise_ccd_floor(target, member, *member.recorded_synchpoint);
}

// A rebuilt SQLite table has lost its triggers. They are back before the transaction ends, so that
// is no gap. Returns the position up to which the replica has none.
std::optional<Position> follow_own_ddl(Target& target, const Member& member) {
  if (!target.engine->has_one_writer()) return member.upload_checked;
  target.as_source().gather_changes();
  return target.as_source().progress().synchpoint;
}

void follow_member(SetInHand& hand, Member& member, const Registration& registration) {
  Target& target = hand.target;
  const bool refresh_follows =
      member.wants_reload() || (member.refresh_only && !member.wants_mend());
  const Mapping before = target.control.mapping(hand.set.name, member.id());
  const bool by_name =
      member.shape_level == 0 || registration.view || member.registration_id != registration.id;
  MappingUpdate update = follow_columns(member, before, registration, by_name);
  if (registration.view) examine_view(hand.source, registration, member);
  examine_expressions(hand.source, registration, member, update.mapping);
  require_sound_filter(hand, member, registration);
  require_distinct_names(*target.engine, update.mapping);
  Member next = member;
  next.source = registration.source;
  next.target = followed_name(member, registration.source);
  next.registration_id = registration.id;
  next.shape_level = registration.shape_level;
  next.excluded_columns = update.excluded;
  if (registration.view)
    next.view_tables = map_to(base_tables(registration), &Registration::source);
  if (!member.form.appends()) require_old_values(next, update.mapping, registration);

  if (next.target != member.target) drop_stage(target, hand.set.name, member.id());
  const bool ends_as_source = next.ccd_registration && next.form.complete &&
                              !can_be_a_source(next, update.mapping, registration);
  if (ends_as_source) {
    next.ccd_registration.reset();
    update.notes.emplace_back(
        "it is no longer a source for other sets, since its key does not tell rows apart");
  }
  DdlTransaction transaction(target);
  if (next.target != member.target) rename_target_table(target, member.target, next.target);
  const bool is_remade = refresh_follows && !table_exists(target, next.target);
  if (is_remade) {
    next.created_target = true;
    create_target_table(hand.source, target, next, update.mapping, registration);
  } else {
    require_no_own_column_taken(target, next, before, update);
    provide_types(hand.source, target, next, update.mapping);
    alter_target_table(target, next, before, update, refresh_follows && member.is_expendable());
  }
  if (next.upload_start) next.upload_checked = follow_own_ddl(target, next);
  if (next.form.is_replica()) note_transition(next, before, update.mapping);
  store_member(hand, transaction, member, next, update.mapping, [&] {
    if (ends_as_source) withdraw_ccd(*target.connection, member);
    register_ccd(target, hand.set.name, next, update.mapping, registration, update.renames);
    // Until its refresh, it may lack values that did not convert.
    if (refresh_follows && next.form.complete) suspend_ccd(*target.connection, next);
    note_in_history(hand, next, update, is_remade);
  });
  for (const std::string& note : update.notes) hand.report(member, note);
}

// Frees the member's name for another that was given it, as when two tables swap theirs.
void step_aside(SetInHand& hand, Member& member) {
  Member next = member;
  next.target.table = fmt::format("ibmsnap_renaming_{:x}", hash_bytes(quote(member.target)));
  const Mapping mapping = hand.target.control.mapping(hand.set.name, member.id());
  DdlTransaction transaction(hand.target);
  rename_target_table(hand.target, member.target, next.target);
  store_member(hand, transaction, member, next, mapping);
}

}  // namespace

void follow_unregistered(SetInHand& hand, Member& member, const Registration& source) {
  const Mapping mapping = hand.target.control.mapping(hand.set.name, member.id());
  const Mapping followed = follow_columns(member, mapping, source, true).mapping;
  if (followed != mapping || !table_exists(hand.target, member.target))
    follow_member(hand, member, source);
}

void follow_schema_changes(SetInHand& hand, Survey& survey) {
  std::vector<Member*> behind;
  for (Member& member : hand.members) {
    if (member.is_set_aside()) continue;
    const Registration& registration = *survey.registration_of(member);
    if (member.registration_id != registration.id ||
        member.shape_level != registration.shape_level ||
        (member.wants_reload() && !table_exists(hand.target, member.target))) {
      behind.push_back(&member);
    }
  }
  // The member that holds the name which this one is to get, and has yet to give it up.
  const auto blocker = [&](const Member* member) -> Member* {
    const TableName name = followed_name(*member, survey.registration_of(*member)->source);
    Member** holder = name == member->target ? nullptr : find_by(behind, &Member::target, name);
    return holder == nullptr || *holder == member ? nullptr : *holder;
  };
  while (!behind.empty()) {
    const auto next = std::find_if(behind.begin(), behind.end(), std::not_fn(blocker));
    Member& member = next != behind.end() ? **next : *blocker(behind.front());
    Registration& registration = *survey.registration_of(member);
    try {
      if (next == behind.end()) {
        step_aside(hand, member);
        continue;
      }
      hand.source.read_columns_of(registration);
      follow_member(hand, member, registration);
      behind.erase(next);
    } catch (const Error& error) {
      if (error.code() == ExitCode::TryLater || dynamic_cast<const MemberError*>(&error) != nullptr)
        throw;
      const bool may_alter = hand.target.engine->can(Ability::DefineTables);
      const char* remedy =
          member.keeps_names()
              ? "If rows that it keeps are in the way, delete or correct those. Otherwise make"
              : "Make";
      throw MemberError(member.target,
                        fmt::format("cannot follow the change to {}: {}. {} the same change to the "
                                    "target by hand{}.",
                                    to_string(registration.source), error.what(), remedy,
                                    may_alter ? ", or let Apply's user alter it" : ""));
    }
  }
}

}  // namespace synchpoint::apply
