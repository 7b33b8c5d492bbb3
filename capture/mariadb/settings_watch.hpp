#pragma once

#include "common/capture/mariadb/log_settings.hpp"
#include "common/stop.hpp"

namespace synchpoint::capture {

// Capture's part in what common/capture/mariadb/log_settings.hpp describes.
class SettingsWatch {
 public:
  // `replicated` is what replicated() gave at the last commit.
  SettingsWatch(Server& server, std::optional<std::string> replicated)
      : server_(server), replicated_(std::move(replicated)) {}

  bool is_due() const { return next_look_.passed(); }
  // Returns why every table now has a gap, if a setting that lost writes has been put right.
  std::optional<std::string> look();
  // Once that gap is committed. After a crash before this, the next look finds it again.
  void complete_notes();

  const std::optional<std::string>& replicated() const { return replicated_; }

 private:
  void note_replicated_writes();

  Server& server_;
  std::optional<std::string> replicated_;  // unlogged_replication_position() at the last look
  std::vector<FaultNote> made_up_for_;
  bool has_warned_ = false;
  Deadline next_look_;
};

}  // namespace synchpoint::capture
