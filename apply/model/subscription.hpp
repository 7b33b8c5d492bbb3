#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/model/member.hpp"
#include "common/base/position.hpp"
#include "common/base/timestamp.hpp"
#include "common/control/layout.hpp"
#include "common/db/address.hpp"

// The rows of a target's control tables. docs/control-tables.md describes their columns.
namespace synchpoint::apply {

constexpr const char* kDefaultQualifier = "default";

enum class SetStatus { Failed = -1, Succeeded = 0, Running = 1, MoreToDo = 2 };

// When a set runs: at an interval, on an event, or both.
struct Timing {
  std::optional<int64_t> sleep_minutes = 0;
  std::optional<std::string> event_name;

  bool is_continuous() const { return sleep_minutes == 0; }
};

// A row of ibmsnap_subs_set, for the direction from the source to the target.
struct SubscriptionSet {
  std::string name;
  std::string qualifier;
  bool active = true;
  std::string source_address;
  std::optional<std::string> distribution_address;
  std::string source_id;
  std::optional<std::string> source_epoch;
  SetStatus status = SetStatus::Succeeded;
  std::optional<Position> synchpoint;
  std::optional<Timestamp> synchtime;
  std::optional<Timestamp> complete_time;  // it has all that the source committed before this
  std::optional<std::string> synch_token;  // of the Capture commit that holds the synchpoint
  // The signal sent after the latest copy. Until the set has passed it, changes that a copy has
  // seen must be skipped.
  std::optional<std::string> load_tracer;
  std::optional<int64_t> commit_count;
  std::optional<int64_t> max_synch_minutes;
  int64_t recopy_seconds = 0;
  std::optional<int64_t> validate_minutes;
  bool auto_repair = false;
  std::optional<Timestamp> next_validation;
  Timing timing;
  std::optional<Timestamp> last_success;
  std::optional<Timestamp> last_event;  // that it has served
  bool allow_expiry = false;            // its histories may lose changes to retention_limit
  bool fire_triggers = false;
  bool whole_schema = false;  // see apply/schema/keeper.hpp
  bool is_way_back = false;   // a cut-over has made it, to feed the tables that its rows came from
  int64_t layout_level = kLayoutLevel;
  bool has_statements = false;
  bool has_rules = false;
  bool has_unloaded_member = false;
  bool has_parked_member = false;
  bool has_refresh_only_member = false;  // that is not parked
  bool has_captured_member = false;      // without one, its source needs no control tables
  bool has_registered_ccd = false;       // which other sets may read

  // If it has replicas: how far their own changes are known to have reached the master.
  std::optional<Position> uploaded;

  Address source() const { return stored_address(source_address, distribution_address); }
  void remember_source(const Address& source) {
    source_address = source.label();
    distribution_address = distribution_label(source);
  }
  bool has_replicas() const { return uploaded.has_value(); }
  bool is_due_for_validation() const {
    return validate_minutes && active && !has_unloaded_member && status != SetStatus::Failed &&
           next_validation <= current_time();
  }

  // Whether the target holds all that Capture has committed up to `position`.
  bool has_reached(Position position) const {
    return !has_unloaded_member && status != SetStatus::Running && synchpoint &&
           *synchpoint >= position;
  }
};

struct RowCounts {
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t reworked = 0;  // found the target other than the change expected
};

// A row of ibmsnap_applytrail.
struct TrailEntry {
  Timestamp started = current_time();
  std::optional<Timestamp> source_connected;
  bool full_refresh = false;
  RowCounts rows;
  bool is_upload = false;
  int64_t rejected = 0;  // transactions of an upload
  std::optional<std::string> target_table;
  std::optional<std::string> sqlstate;
  std::optional<std::string> message;
};

}  // namespace synchpoint::apply
