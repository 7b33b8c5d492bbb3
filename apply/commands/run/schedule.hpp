#pragma once

#include "apply/model/cycle_result.hpp"
#include "apply/model/subscription.hpp"
#include "common/base/stop.hpp"

namespace synchpoint::apply {

// When one set's next cycle is due, in a daemon.
class Schedule {
 public:
  // What a cycle started from.
  struct Sight {
    Timestamp connected;
    int64_t register_level = 0;
    Position captured;
    std::optional<Position> at_replica;

    bool operator==(const Sight&) const = default;
  };

  bool may_run(const SubscriptionSet& set);
  bool has_news(const SubscriptionSet& set, const Sight& sight) const;
  bool is_recopy_due(const SubscriptionSet& set) const;
  // Whether this cycle is to record its position at both ends in any case. If not, another will.
  bool take_idle_record();
  // For --whole-schema, which no change announces. It is looked at for a small share of the time,
  // and for a greater one while its version changes.
  bool is_schema_due(const SubscriptionSet& set, const Sight& sight,
                     const std::function<std::string()>& read_version);
  void note_schema_look(const Sight& sight, Clock::duration spent);

  void note_result(const SubscriptionSet& set, const CycleResult& result,
                   const std::optional<Sight>& sight);
  // Returns whether the error is new. An attempt that was costly is not repeated soon.
  bool note_failure(const Error& error, Clock::duration spent);
  void note_recorded(bool recorded) { failure_recorded_ = recorded; }

 private:
  std::optional<Sight> seen_;  // by the last full cycle
  Deadline next_attempt_;
  Deadline next_idle_record_;
  Deadline next_schema_look_;
  Deadline next_version_look_;
  std::string schema_version_;
  int64_t schema_level_ = 0;  // the register's, at the last look
  std::optional<Clock::time_point> last_recopy_;
  std::optional<Timestamp> recopied_after_;  // the end of the turn before
  Backoff backoff_ = retry_backoff();
  bool owes_record_ = false;
  bool failure_recorded_ = false;
  std::string last_error_;
  std::string last_wait_;
};

}  // namespace synchpoint::apply
