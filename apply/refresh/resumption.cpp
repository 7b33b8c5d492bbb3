#include "apply/refresh/resumption.hpp"

#include "apply/read/change_reader.hpp"
#include "apply/refresh/stage.hpp"
#include "apply/write/copy_methods.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

std::string signature_of(Source& source, LockedSet& set, const Job& job) {
  const std::string facts = fmt::format(
      "{} {} {} {} {} {} {}", set.row.source_id, set.row.source_epoch.value_or(""),
      job.registration->id, job.registration->shape_level,
      source.engine->storage_signature(job.member->source),
      join(job.select.columns, ",") + job.select.from +
          join(job.bound.mapping, "",
               [](auto& mapped) {
                 return mapped.mask.value_or("") + mapped.mask_check.value_or("");
               }),
      join(job.bound.columns, ",",
           [](auto& written) { return written.column.name + written.column.type.declaration; }));
  return fmt::format("{:x}", hash_bytes(facts));
}

bool has_all_changes_since(const Registration& registration, Position position) {
  return registration.cd_old_synchpoint <= position && registration.reload_synchpoint <= position &&
         registration.cascade_synchpoint <= position;
}

}  // namespace

void begin_parted_load(Source& source, LockedSet& set, const Job& job,
                       const SourceSnapshot& snapshot, const std::string& restore_check,
                       const Strings& conditions) {
  const PartedLoad load{
      signature_of(source, set, job), restore_check, snapshot.id(), snapshot.position(),
      map_to(conditions, [](auto& condition) { return PartedLoad::Part{condition}; })};
  Transaction transaction(set.target.store());
  job.stage.parts().insert(load);
  transaction.commit();
}

std::optional<PartedLoad> find_resumable_load(Source& source, LockedSet& set, const Job& job) {
  const Registration& registration = *job.registration;
  auto load = job.stage.parts().read();
  if (!load || !any_of(load->parts, [](auto& part) { return part.rows.has_value(); }))
    return std::nullopt;
  // An update that is not captured may still move its row. Without a key, it is not known in which
  // part a changed row was.
  const bool changes_tell_all =
      !registration.options.skip_unchanged_rows &&
      (!job.bound.by_whole_row || registration.cd_new_synchpoint <= load->first_synchpoint);
  if (changes_tell_all && has_all_changes_since(registration, load->first_synchpoint) &&
      load->signature == signature_of(source, set, job) &&
      source.control->tracer(load->restore_check).exists && job.stage.exists()) {
    return load;
  }
  log::info("set {}: the interrupted copy of {} starts over", set.name(),
            to_string(job.member->source));
  return std::nullopt;
}

void join_parts(Source& source, LockedSet& set, SourceState& state, Member& member) {
  Target& target = set.target;
  Registration& registration = *state.registration_of(member);
  source.read_columns_of(registration);
  const BoundMember stage =
      bind_live_columns(source, set, member, registration).moved_to(Stage(set, member).rows());
  const LoadParts parts = Stage(set, member).parts();

  std::optional<PendingChanges> changes;
  if (const auto load = parts.read();
      load && has_all_changes_since(registration, load->first_synchpoint)) {
    Member at_first = member;
    at_first.load_synchpoint = load->first_synchpoint;
    at_first.load_snapshot = load->first_snapshot;
    changes.emplace(source, registration, stage,
                    pending_range(source, set.row, at_first, state.tracer.position.value(),
                                  member.load_snapshot));
  }
  const Spool* changed = changes ? changes->spool() : nullptr;
  const bool usable = changes && (changed == nullptr || !stage.by_whole_row);
  if (usable && changed != nullptr) target.ddl.provide_index(stage.table.name, stage.key_names());

  SetTransaction transaction(set);
  life::stage(member, StageKind::Rows);
  if (!usable) {
    life::require_reload(member);
    set.report(
        member,
        "its interrupted copy starts over, since the changes made meanwhile cannot be fitted in");
  } else if (changed != nullptr) {
    TableWriter writer(target, *changes->changes(), ErrorDetail::Batch);
    apply_by_replacement(target, writer, *changed);
    if (const auto& rereader = changes->changes()->rereader) rereader->note_in(member);
  }
  parts.remove();
  set.save(member);
  transaction.commit();
}

}  // namespace synchpoint::apply
