#pragma once

#include "apply/model/subscription.hpp"
#include "common/control/control_tables.hpp"

namespace synchpoint::apply {

// Finds a member's rows in any of the tables.
ControlTables::Assignments member_key(const std::string& set_name, const MemberId& member);

// Reads and writes the control tables of a target.
class TargetControl {
 public:
  explicit TargetControl(Connection& target) : target_(target), tables_(target) {}

  void install();
  void drop_tables();
  std::string target_id() const;

  std::vector<SubscriptionSet> sets() const;
  // Throws UsageError, with the near name.
  SubscriptionSet require_set(const std::string& name) const;
  // Locks the set's row for this transaction. Throws TryLater unless it is still as `expected`.
  void fence(const SubscriptionSet& expected) const;
  void insert_set(const SubscriptionSet& set) const;
  // Where the set reads, and where it stands there. Clears a failure, so that a daemon tries again.
  void save_source(SubscriptionSet set) const;
  // What a cycle changes.
  void save_progress(const SubscriptionSet& set, Timestamp started) const;
  // The set's row for the other direction, which it has while it has replicas.
  void save_upload(const SubscriptionSet& set, const std::string& replica_id,
                   std::optional<Timestamp> synchtime) const;
  void remove_upload(const std::string& set_name) const;
  void save_status(const std::string& set_name, SetStatus status) const;
  void save_active(const std::string& set_name, bool is_active) const;
  void save_timing(const std::string& set_name, const Timing& timing) const;
  // One of the flags in its row.
  void turn_on(const std::string& set_name, const char* setting) const;
  void save_validation_schedule(const SubscriptionSet& set) const;
  void put_off_validation(const std::string& set_name, Timestamp until) const;
  void remove_set(const std::string& set_name) const;

  std::vector<Member> members(const std::string& set_name) const;
  // The target predicates of the other members, of any set, that feed its table.
  Strings other_shares(const std::string& set_name, const MemberId& member) const;
  void insert_member(const SubscriptionSet& set, const Member& member) const;
  // Does not overwrite a state or refresh mode that the user has set in SQL since it was read.
  void save_member(const std::string& set_name, Member& member) const;
  // What only the user changes: its filter, its place in the refresh order, and its subset.
  void save_choices(const std::string& set_name, Member& member) const;
  // The members that keep changes, and are not parked, now have all up to `position`.
  void advance_records(const std::string& set_name, std::vector<Member>& members,
                       Position position) const;
  // A log table that is about to be created. Until the member has a result, it is not filled.
  void note_log_table(const std::string& set_name, const Member& member) const;
  void note_missed_cascade(const std::string& set_name, const MemberId& member,
                           Position position) const;
  void rename_member(const std::string& set_name, const MemberId& from, const MemberId& to) const;
  void remove_member(const std::string& set_name, const MemberId& member) const;

  Mapping mapping(const std::string& set_name, const MemberId& member) const;
  bool has_masks(const std::string& set_name) const;  // or has had; see known_masks.hpp
  void save_mapping(const SubscriptionSet& set, const MemberId& member,
                    const Mapping& mapping) const;

  void add_trail(const SubscriptionSet& set, const TrailEntry& entry) const;
  void record_failure(SubscriptionSet set, const TrailEntry& entry, bool add_to_trail) const;

 private:
  Connection& target_;
  ControlTables tables_;
};

}  // namespace synchpoint::apply
