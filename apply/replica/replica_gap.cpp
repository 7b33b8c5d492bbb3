#include "apply/replica/replica_gap.hpp"

#include "apply/model/member_error.hpp"
#include "apply/replica/outbox.hpp"

namespace synchpoint::apply {
namespace {

// Why the replica is not the one whose changes the master has.
std::optional<std::string> broken_lineage(Source& replica, const UploadPoint& point) {
  const Transaction snapshot(*replica.connection, Access::Snapshot);
  if (replica.control->progress().source_id != point.replica_id)
    return "its control tables were made anew";
  if (!point.token) return std::nullopt;
  const std::vector<CaptureCommit> holder = replica.control->commits_from(point.synchpoint, 1);
  if (!holder.empty() && (holder.front().first > point.synchpoint ||
                          replica.control->has_token(holder.front(), point.token)))
    return std::nullopt;
  return "it has gone backwards, as after a restore from backup, or a copy of it has uploaded in "
         "its name";
}

std::optional<std::string> restart_of(const Member& member, const PruneControls& rows) {
  const auto row = rows.find(member.id());
  if (!member.upload_start || row == rows.end() || row->second.start <= member.upload_start)
    return std::nullopt;
  return "its capture was begun anew, as after a cold start there, or while the master's table was "
         "missing";
}

std::optional<std::string> gap_of(const Member& member, Registration registration,
                                  const UploadPoint& point) {
  if (!member.upload_start) return std::nullopt;
  registration.miss_cascades();
  if (registration.gap_synchpoint > std::max(member.upload_start, member.upload_checked))
    return registration.gap_reason.value_or("its Capture missed them");
  if (registration.cd_old_synchpoint > std::max(*member.upload_start, point.synchpoint))
    return "they were pruned, and the master does not have them, as after its restore from backup";
  return std::nullopt;
}

std::string gap_message(const std::string& set_name, const std::string& cause) {
  return fmt::format(
      "some of the replica's changes may never reach the master, because {}. To go on with the "
      "master's rows, and keep the replica's that differ in a log table, run: synchpoint-apply "
      "resume --set {} --accept-gap",
      cause, shell_word(set_name));
}

bool has_begun(const LockedSet& set) { return any_of(set.members, &Member::upload_start); }

// A master that has lost the row gets it back as the replica remembers it.
UploadPoint provide_point(ReplicaLink& link, LockedSet& set) {
  Connection& master = *link.master.connection;
  const UploadPointRow row(master, set.reader());
  if (const auto point = has_begun(set) ? row.read() : std::nullopt) return *point;
  UploadPoint point{link.replica.control->progress().source_id, set.row.uploaded.value(),
                    std::nullopt, current_time()};
  Transaction transaction(master);
  if (!has_begun(set)) row.remove();
  row.insert(point);
  transaction.commit();
  return point;
}

std::string accept_gap(LockedSet& set, Member& member, const std::string& cause) {
  life::require_reload_when_resumed(member, RefreshMode::DifferentialLog);
  member.refresh_ordered = true;
  set.save(member);
  const std::string news =
      "accepted that some of its changes may never reach the master, because " + cause;
  set.target.control.add_trail(
      set.row, {.is_upload = true, .target_table = to_string(member.target), .message = news});
  return fmt::format("set {}: {}: {}\n", set.name(), to_string(member.target), news);
}

// The replica's positions may repeat, so its uploads begin as a new set's do.
std::string begin_anew(ReplicaLink& link, LockedSet& set, const std::string& cause) {
  std::string news;
  SetTransaction transaction(set);
  set.target.as_source().withdraw(master_reader(set.row));
  set.row.uploaded = Position();
  set.target.control.save_upload(set.row, link.replica.control->progress().source_id, std::nullopt);
  for (Member& member : set.members) {
    if (!member.kind->uploads()) continue;
    member.upload_start = member.upload_checked = std::nullopt;
    set.save(member);
    if (member.uploads()) news += accept_gap(set, member, cause);
  }
  transaction.commit();
  enrol_uploads(link.replica, set.target, set.row, set.members);
  return news;
}

}  // namespace

UploadPoint begin_uploads(ReplicaLink& link, LockedSet& set) {
  UploadPoint point = provide_point(link, set);
  if (const auto cause = broken_lineage(link.replica, point))
    throw Failure("{}", gap_message(set.name(), *cause));

  return point;
}

Registration& require_no_gap(const LockedSet& set, Registrations& registered, const Member& member,
                             const UploadPoint& point) {
  const Registration* registration = replica_registration(set.target, registered, member);
  const bool is_to_be_remade = registration != nullptr &&
                               registration->state == RegistrationState::Dropped &&
                               member.wants_reload();
  if (!is_to_be_remade &&
      (registration == nullptr || registration->state == RegistrationState::Stopped ||
       registration->state == RegistrationState::Dropped)) {
    throw MemberError(
        member.target,
        fmt::format("its own changes are not being captured{}. If the table is missing, run "
                    "'synchpoint-apply refresh'; then subscribe it again.",
                    registration != nullptr && registration->state_info
                        ? ": " + *registration->state_info
                        : ""));
  }
  if (const auto cause = gap_of(member, *registration, point))
    throw MemberError(member.target, gap_message(set.name(), *cause));
  return registered.at(registration->id);
}

std::string accept_replica_gaps(ReplicaLink& link, LockedSet& set,
                                const std::vector<MemberId>& chosen) {
  Source& replica = link.replica;
  replica.control->gather_changes();
  const UploadPoint point = provide_point(link, set);
  if (const auto cause = broken_lineage(replica, point)) return begin_anew(link, set, *cause);

  const PruneControls rows = enrol_uploads(replica, set.target, set.row, set.members);
  replica.control->gather_changes();
  const Registrations registered = replica.control->registrations();
  std::string news;
  SetTransaction transaction(set);
  for (Member& member : set.members) {
    if (!rows.contains(member.id()) || !contains(chosen, member.id())) continue;
    const Registration& registration = *replica_registration(set.target, registered, member);
    auto cause = restart_of(member, rows);
    if (!cause) cause = gap_of(member, registration, point);
    if (!cause) continue;
    member.upload_start =
        std::max({member.upload_start, rows.at(member.id()).start, registration.cd_old_synchpoint});
    member.upload_checked =
        std::max({member.upload_checked, registration.gap_synchpoint,
                  registration.reload_synchpoint, registration.cascade_synchpoint});
    news += accept_gap(set, member, *cause);
  }
  transaction.commit();
  return news;
}

std::optional<Wait> start_uploads(ReplicaLink& link, LockedSet& set) {
  const int64_t level = link.replica.control->progress().register_level;
  if (link.enrolled_level == level &&
      !any_of(set.members, [](auto& member) { return member.uploads() && !member.upload_start; }))
    return std::nullopt;
  const PruneControls rows = enrol_uploads(link.replica, set.target, set.row, set.members);
  for (Member& member : set.members) {
    if (const auto cause = restart_of(member, rows))
      throw MemberError(member.target, gap_message(set.name(), *cause));
    const auto row = rows.find(member.id());
    if (row == rows.end() || member.upload_start) continue;
    member.upload_start = row->second.start;
    if (member.upload_start) set.save(member);
  }
  for (const Member& member : set.members) {
    if (member.upload_start && rows.contains(member.id()) && !rows.at(member.id()).start)
      return await_replica_start();
  }
  link.enrolled_level = level;
  return std::nullopt;
}

}  // namespace synchpoint::apply
