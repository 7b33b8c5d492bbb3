#include "apply/replica/replica_gap.hpp"

#include "apply/member/member_error.hpp"
#include "apply/refresh/source_snapshot.hpp"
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
  if (!holder.empty() &&
      (holder.front().first > point.synchpoint || holder.front().token == point.token))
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

std::optional<std::string> gap_of(const Member& member, const Registration& registration,
                                  const UploadPoint& point) {
  if (!member.upload_start) return std::nullopt;
  if (registration.gap_synchpoint > std::max(member.upload_start, member.upload_checked))
    return registration.gap_reason.value_or("its Capture missed them");
  if (registration.cd_old_synchpoint > std::max(*member.upload_start, point.synchpoint))
    return "they were pruned, and the master does not have them, as after its restore from backup";
  return std::nullopt;
}

std::string gap_message(const SetInHand& hand, const std::string& cause) {
  return fmt::format(
      "some of the replica's changes may never reach the master, because {}. To go on with the "
      "master's rows, and keep the replica's that differ in a log table, run: synchpoint-apply "
      "resume --set {} --accept-gap",
      cause, hand.set.name);
}

bool has_begun(const SetInHand& hand) { return any_of(hand.members, &Member::upload_start); }

// A master that has lost the row gets it back as the replica remembers it.
UploadPoint provide_point(SetInHand& hand) {
  Connection& master = *hand.link->master.connection;
  const UploadPointRow row(master, hand.target.reader(hand.set));
  if (const auto point = has_begun(hand) ? row.read() : std::nullopt) return *point;
  UploadPoint point{hand.link->replica.control->progress().source_id, hand.set.uploaded.value(),
                    std::nullopt, current_time()};
  Transaction transaction(master);
  if (!has_begun(hand)) row.remove();
  row.insert(point);
  transaction.commit();
  return point;
}

void start_members(SetInHand& hand) {
  ReplicaLink& link = *hand.link;
  const int64_t level = link.replica.control->progress().register_level;
  if (link.enrolled_level == level &&
      !any_of(hand.members, [](auto& member) { return member.uploads() && !member.upload_start; }))
    return;
  const PruneControls rows = enrol_uploads(link.replica, hand.target, hand.set, hand.members);
  for (Member& member : hand.members) {
    if (const auto cause = restart_of(member, rows))
      throw MemberError(member.target, gap_message(hand, *cause));
    const auto row = rows.find(member.id());
    if (row == rows.end() || member.upload_start) continue;
    member.upload_start = row->second.start;
    if (member.upload_start) hand.target.control.save_member(hand.set.name, member);
  }
  for (const Member& member : hand.members) {
    if (member.upload_start && rows.contains(member.id()) && !rows.at(member.id()).start)
      throw NotReady(NotReady::Until::Later,
                     "the replica's Capture has not answered its CAPSTART signal");
  }
  link.enrolled_level = level;
}

std::string accept_gap(SetInHand& hand, Member& member, const std::string& cause) {
  const bool is_parked = member.state == MemberState::Parked;
  member.flag_for_reload(RefreshMode::DifferentialLog);
  if (is_parked) member.state = MemberState::Parked;
  member.refresh_ordered = true;
  hand.target.control.save_member(hand.set.name, member);
  const std::string news =
      "accepted that some of its changes may never reach the master, because " + cause;
  hand.target.control.add_trail(
      hand.set, {.is_upload = true, .target_table = to_string(member.target), .message = news});
  return fmt::format("set {}: {}: {}\n", hand.set.name, to_string(member.target), news);
}

// The replica's positions may repeat, so its uploads begin as a new set's do.
std::string begin_anew(SetInHand& hand, const std::string& cause) {
  std::string news;
  Transaction transaction(*hand.target.connection);
  hand.target.control.fence(hand.set);
  hand.target.as_source().withdraw(master_reader(hand.set));
  hand.set.uploaded = Position();
  hand.target.control.save_upload(hand.set, hand.link->replica.control->progress().source_id,
                                  std::nullopt);
  for (Member& member : hand.members) {
    if (!member.form.is_replica()) continue;
    member.upload_start = member.upload_checked = std::nullopt;
    hand.target.control.save_member(hand.set.name, member);
    if (member.uploads()) news += accept_gap(hand, member, cause);
  }
  transaction.commit();
  enrol_uploads(hand.link->replica, hand.target, hand.set, hand.members);
  return news;
}

}  // namespace

UploadPoint begin_uploads(SetInHand& hand) {
  UploadPoint point = provide_point(hand);
  if (const auto cause = broken_lineage(hand.link->replica, point))
    throw Failure("{}", gap_message(hand, *cause));
  start_members(hand);
  return point;
}

Registration& require_no_gap(const SetInHand& hand, Registrations& registered, const Member& member,
                             const UploadPoint& point) {
  const Registration* registration = replica_registration(hand.target, registered, member);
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
    throw MemberError(member.target, gap_message(hand, *cause));
  if (member.upload_start && registration->state == RegistrationState::Inactive)
    throw NotReady(NotReady::Until::Later,
                   "the replica's Capture has not answered its CAPSTART signal");
  return registered.at(registration->id);
}

std::string accept_replica_gaps(SetInHand& hand, const std::vector<MemberId>& chosen) {
  Source& replica = hand.link->replica;
  replica.control->gather_changes();
  const UploadPoint point = provide_point(hand);
  if (const auto cause = broken_lineage(replica, point)) return begin_anew(hand, *cause);

  const PruneControls rows = enrol_uploads(replica, hand.target, hand.set, hand.members);
  replica.control->gather_changes();
  const Registrations registered = replica.control->registrations();
  std::string news;
  Transaction transaction(*hand.target.connection);
  hand.target.control.fence(hand.set);
  for (Member& member : hand.members) {
    if (!rows.contains(member.id()) || !contains(chosen, member.id())) continue;
    const Registration& registration = *replica_registration(hand.target, registered, member);
    auto cause = restart_of(member, rows);
    if (!cause) cause = gap_of(member, registration, point);
    if (!cause) continue;
    member.upload_start =
        std::max({member.upload_start, rows.at(member.id()).start, registration.cd_old_synchpoint});
    member.upload_checked = std::max(
        {member.upload_checked, registration.gap_synchpoint, registration.reload_synchpoint});
    news += accept_gap(hand, member, *cause);
  }
  transaction.commit();
  return news;
}

}  // namespace synchpoint::apply
