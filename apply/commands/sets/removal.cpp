#include "apply/commands/sets/removal.hpp"

#include "apply/mapping/ccd_registration.hpp"
#include "apply/refresh/log_tables.hpp"
#include "apply/refresh/stage.hpp"
#include "apply/refresh/swap_table.hpp"
#include "apply/schema/keeper.hpp"
#include "apply/set/locked_set.hpp"
#include "apply/store/history_notes.hpp"
#include "apply/subscribe/replicas.hpp"
#include "common/base/log.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

void remove_member(Target& target, const std::string& set_name, const Member& member) {
  Connection& database = target.store();
  target.control.remove_member(set_name, member.id());
  if (member.recorded_synchpoint) {
    add_note(database, set_name, member.id(),
             {HistoryNote::Type::Gap, "it was unsubscribed", member.recorded_synchpoint});
  }
  for (const std::string& reader :
       member.ccd_registration ? readers_of(database, member.target) : Strings()) {
    log::warning("set {} reads {}, and will stop until that is a CCD again", reader,
                 to_string(member.target));
  }
  withdraw_ccd(database, member);
}

}  // namespace

void remove_members(ChosenSet& found, Source* source, const std::function<void()>& also) {
  Target& target = found.target;
  const std::string& name = found.set.name;
  for (Member& member : found.chosen) {
    finish_swap(target, name, member);
    Stage(target, name, member.id()).drop();
    drop_log_tables(target, name, member.target);
  }

  // The source first: a set that outlives its prune rows writes them again, or sees its gap.
  SetTransaction transaction(target, found.set);
  for (const Member& member : found.chosen) remove_member(target, name, member);
  if (!any_of(found.others, [](const Member& member) { return member.kind->uploads(); }))
    target.control.remove_upload(name);
  const bool reads_changes = any_of(found.others, std::not_fn(&Member::refresh_only));
  if (!reads_changes)
    target.control.save_source({.name = name,
                                .source_address = found.set.source_address,
                                .distribution_address = found.set.distribution_address});
  if (also) also();
  // A copied target has no reader of its own, and `unsubscribe --force` must work there too.
  const Reader reader = source != nullptr ? target.reader(found.set) : Reader();
  const auto release_source = [&] {
    Transaction at_source(source->store());
    if (reads_changes) {
      source->control->enrol(reader, found.others);
    } else {
      source->control->withdraw(reader);
      source->control->withdraw(reader.of_cutover());
    }
    at_source.commit();
  };
  if (source != nullptr && !source->is_feed()) release_source();
  transaction.commit();
  // A CCD may be in the target's own file, which has one writer.
  if (source != nullptr && source->is_feed()) release_source();
  close_way_back(found, source);
  if (found.others.empty()) return void(wake_objects(target, name));
  for (const Member& member :
       found.set.whole_schema || found.set.is_way_back ? found.chosen : std::vector<Member>())
    wake_objects(target, name, member.target);
}

}  // namespace synchpoint::apply
