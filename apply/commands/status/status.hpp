// What `status` says of a target.
#pragma once

#include "apply/commands/validate/record.hpp"
#include "common/source/status.hpp"

namespace synchpoint::apply {

// Which problems a command minds. Each takes in those before it.
enum class Concern {
  Rows,        // the target lacks a table, row or value, or may come to
  Failures,    // a set has failed
  Timeliness,  // a program is down, or a set or Capture is behind
};

struct StatusRequest {
  Address target;
  std::optional<Address> source;
  std::optional<std::string> qualifier;
  std::optional<std::string> set;
  ThresholdFlags thresholds;
  Concern concern = Concern::Timeliness;
  std::vector<TableName> tables;  // by their source's name; if none, all
};

struct QualifierStatus {
  std::string name;
  Presence apply;
};

// A row of the master's ibmsnap_conflicts, in words.
struct ConflictNote {
  Timestamp time;
  std::string table;
  std::string key;
  std::string type;
  std::string outcome;
};

struct SetStatusReport {
  SubscriptionSet set;
  int64_t members = 0;
  int64_t parked = 0;
  int64_t dropped = 0;  // members that a rule chose, and whose source table is gone
  int64_t skipped = 0;  // rows of ibmsnap_skips
  std::optional<LastError> last_error;
  std::optional<Validation> validation;
  Strings waiting;  // the new columns and tables that it takes only when told to, in words
  Strings drift;    // with --whole-schema: how the target's differed at the last look

  // The rest is empty as far as its source cannot be asked.
  std::optional<double> capture_lag;
  bool capture_lag_is_bound = false;
  std::optional<capture::ApplyLag> lag;
  bool expired = false;
  std::optional<capture::ApplyLag> upload_lag;  // these three if it has replicas
  std::optional<int64_t> conflicts;
  std::vector<ConflictNote> latest_conflicts;
  int64_t rejected_units = 0;  // that nobody has acknowledged
  Strings problems;            // its own, which the target's include
  bool is_unhealthy = false;  // by the target's tables alone, as the view ibmsnap_set_status has it

  std::string_view state() const;
};

struct TargetStatus {
  std::string label;
  std::string id;
  Thresholds thresholds;
  std::vector<QualifierStatus> qualifiers;
  std::vector<SetStatusReport> sets;
  std::vector<capture::SourceStatus> sources;  // with the target itself, if it is a replica
  Strings unreachable;                         // the other sources
  Strings problems;                            // those of the sources too
};

// Writes nothing. Short of Concern::Timeliness it reads only what the problems need, and throws if
// a source cannot be reached; otherwise that is one of the problems.
TargetStatus read_status(Target& target, const StatusRequest& request);

}  // namespace synchpoint::apply
