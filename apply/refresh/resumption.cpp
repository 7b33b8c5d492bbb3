#include "apply/refresh/resumption.hpp"

#include "apply/compare/pending.hpp"
#include "apply/copy/methods.hpp"
#include "apply/refresh/stages.hpp"
#include "common/log.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

std::string signature_of(SetInHand& hand, const Job& job) {
  const std::string facts = fmt::format(
      "{} {} {} {} {} {} {}", hand.set.source_id, hand.set.source_epoch.value_or(""),
      job.registration->id, job.registration->shape_level,
      hand.source.engine->storage_signature(job.member->source),
      join(job.select.columns, ",") + job.select.from,
      join(job.bound.columns, ",",
           [](auto& written) { return written.column.name + written.column.type.declaration; }));
  return fmt::format("{:x}", hash_bytes(facts));
}

bool has_all_changes_since(const Registration& registration, Position position) {
  return registration.cd_old_synchpoint <= position && registration.reload_synchpoint <= position;
}

}  // namespace

void begin_parted_load(SetInHand& hand, const Job& job, const SourceSnapshot& snapshot,
                       const std::string& witness, const Strings& conditions) {
  const PartedLoad load{
      signature_of(hand, job), witness, snapshot.id(), snapshot.position(),
      map_to(conditions, [](auto& condition) { return PartedLoad::Part{condition}; })};
  Transaction transaction(*hand.target.connection);
  LoadParts(*hand.target.connection, hand.set.name, job.member->id()).insert(load);
  transaction.commit();
}

std::optional<PartedLoad> find_resumable_load(SetInHand& hand, const Job& job) {
  Connection& target = *hand.target.connection;
  const Registration& registration = *job.registration;
  auto load = LoadParts(target, hand.set.name, job.member->id()).read();
  if (!load || !any_of(load->parts, [](auto& part) { return part.rows.has_value(); }))
    return std::nullopt;
  // An update that is not captured may still move its row. Without a key, it is not known in which
  // part a changed row was.
  const bool changes_tell_all =
      !registration.options.skip_unchanged_rows &&
      (!job.bound.by_whole_row || registration.cd_new_synchpoint <= load->first_synchpoint);
  if (changes_tell_all && has_all_changes_since(registration, load->first_synchpoint) &&
      load->signature == signature_of(hand, job) &&
      hand.source.control->tracer(load->witness).exists &&
      target.dialect().table_exists(target,
                                    stage_table(hand.target, hand.set.name, job.member->id()))) {
    return load;
  }
  log::info("set {}: the interrupted copy of {} starts over", hand.set.name,
            to_string(job.member->source));
  return std::nullopt;
}

void join_parts(SetInHand& hand, Survey& survey, Member& member) {
  Target& target = hand.target;
  Registration& registration = *survey.registration_of(member);
  hand.source.read_columns_of(registration);
  const BoundMember stage = bind_live_columns(hand, member, registration)
                                .moved_to(stage_table(target, hand.set.name, member.id()));
  const LoadParts parts(*target.connection, hand.set.name, member.id());

  std::optional<PendingChanges> changes;
  if (const auto load = parts.read();
      load && has_all_changes_since(registration, load->first_synchpoint)) {
    Member at_first = member;
    at_first.load_synchpoint = load->first_synchpoint;
    at_first.load_snapshot = load->first_snapshot;
    changes.emplace(hand.source, registration, stage,
                    pending_range(hand.source, hand.set, at_first, survey.tracer.position.value(),
                                  member.load_snapshot));
  }
  const Spool* changed = changes ? changes->spool() : nullptr;
  const bool usable = changes && (changed == nullptr || !stage.by_whole_row);
  if (usable && changed != nullptr)
    target.engine->provide_index(stage.table.name, stage.key_names());

  Transaction transaction(*target.connection);
  target.control.fence(hand.set);
  member.stage_kind = StageKind::Rows;
  if (!usable) {
    member.flag_for_reload();
    hand.report(
        member,
        "its interrupted copy starts over, since the changes made meanwhile cannot be fitted in");
  } else if (changed != nullptr) {
    TableWriter writer(target, stage, ErrorDetail::Batch);
    apply_by_replacement(target, writer, *changed);
  }
  parts.remove();
  target.control.save_member(hand.set.name, member);
  transaction.commit();
}

}  // namespace synchpoint::apply
