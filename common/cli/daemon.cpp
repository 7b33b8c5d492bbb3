#include "common/cli/daemon.hpp"

#include "common/base/log.hpp"

namespace synchpoint {
namespace {

constexpr Duration kHealthyRun = std::chrono::seconds(10);
constexpr Duration kStandbyPoll{250};

bool may_pass(const Error& error) {
  const auto* database_error = dynamic_cast<const DatabaseError*>(&error);
  return database_error != nullptr ? database_error->transient()
                                   : error.code() == ExitCode::TryLater;
}

}  // namespace

void keep_running(const std::function<void()>& work) {
  Backoff backoff = retry_backoff();
  try {
    while (true) {
      const Deadline healthy(kHealthyRun);
      try {
        return work();
      } catch (const Error& error) {
        throw_if_stop_requested();
        if (!may_pass(error)) throw;
        if (healthy.passed()) backoff.reset();
        const Duration delay = backoff.next();
        log::warning("{} (trying again in {} ms)", error.what(), delay.count());
        pause_for(delay);
      }
    }
  } catch (const Interrupted&) {
    log::info("stopped");
  }
}

std::unique_ptr<Lock> stand_by(std::string_view program,
                               const std::function<std::unique_ptr<Lock>()>& try_lock) {
  log::info("another {} is running; waiting as its standby", program);
  while (true) {
    pause_for(kStandbyPoll);
    if (auto lock = try_lock()) {
      log::info("taking over");
      return lock;
    }
  }
}

}  // namespace synchpoint
