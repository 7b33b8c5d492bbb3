#include "capture/mariadb/settings_watch.hpp"

#include <utility>

#include "common/capture/signals.hpp"
#include "common/log.hpp"
#include "common/ranges.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kLookInterval = std::chrono::seconds(5);

}  // namespace

// This also finds a replica that ran only while nobody was looking.
void SettingsWatch::note_replicated_writes() {
  const std::optional<std::string> now = unlogged_replication_position(server_);
  if (replicated_ && *replicated_ != (now ? *now : replication_position(server_))) {
    add_fault_note(server_.connection(),
                   "log_slave_updates was OFF while the server applied another's writes");
  }
  replicated_ = now;
}

std::optional<std::string> SettingsWatch::look() {
  next_look_ = Deadline(kLookInterval);
  if (!made_up_for_.empty()) return std::nullopt;
  note_replicated_writes();
  // Read first: a note that is made after the settings were seen must stay open.
  std::vector<FaultNote> notes = open_fault_notes(server_.connection());
  const std::vector<LogFault> faults = note_log_faults(server_);
  const LogFault* silent = find_by(faults, &LogFault::is_silent, true);
  if (!std::exchange(has_warned_, silent != nullptr) && silent != nullptr)
    log::warning("{}", silent->text());
  if (silent != nullptr || notes.empty()) return std::nullopt;
  made_up_for_ = std::move(notes);
  return fmt::format("a setting of the server lost writes for a time ({})",
                     made_up_for_.front().cause);
}

void SettingsWatch::complete_notes() {
  for (const FaultNote& note : std::exchange(made_up_for_, {}))
    complete_signal(server_.connection(), note.id);
}

}  // namespace synchpoint::capture
