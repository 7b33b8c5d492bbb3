#include "common/status/presence.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "common/status/units.hpp"

namespace synchpoint {
namespace {

using State = Presence::State;

State state_of(std::optional<RunMode> mode, bool holds_lock, bool is_silent) {
  // One that has just taken the lock has yet to report.
  if (holds_lock) return is_silent && mode == RunMode::Daemon ? State::Silent : State::Running;
  if (!mode) return State::NeverRun;
  if (mode == RunMode::Once) return is_silent ? State::Silent : State::BetweenRuns;
  return mode == RunMode::Daemon ? State::Died : State::Stopped;
}

}  // namespace

std::string run_place() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}, process {}", host.data(), getpid());
}

Thresholds ThresholdFlags::over(Fields& stored) const {
  return {std::chrono::seconds(lag.value_or(stored.integer())),
          std::chrono::seconds(silence.value_or(stored.integer()))};
}

Presence Presence::judge(Fields& report, bool holds_lock, std::chrono::seconds max_silence) {
  const auto mode = report.optional(&Fields::code<RunMode>);
  Presence presence{.place = report.optional(&Fields::text),
                    .reported = report.optional(&Fields::time)};
  if (!mode) presence.reported.reset();
  presence.state = state_of(mode, holds_lock,
                            presence.reported && presence.reported < current_time() - max_silence);
  return presence;
}

std::string_view Presence::name() const {
  constexpr std::array kNames{"not needed", "never run", "running", "between runs",
                              "stopped",    "died",      "silent"};
  return kNames.at(static_cast<size_t>(state));
}

bool Presence::is_up() const {
  return state == State::NotNeeded || state == State::Running || state == State::BetweenRuns;
}

std::optional<std::string> Presence::problem(std::string_view program,
                                             std::string_view command) const {
  if (is_up()) return std::nullopt;
  if (state == State::NeverRun)
    return fmt::format("{} has never run. Start it, as a daemon or from cron: {}", program,
                       command);
  const std::string last =
      fmt::format("It last reported {} from {}.", spell_age(reported), place.value_or(""));
  if (state == State::Stopped)
    return fmt::format("{} was stopped. {} Start it again: {}", program, last, command);
  if (state == State::Died) {
    return fmt::format(
        "{} has died, or lost its connection. {} Read its log there, and start it again: {}",
        program, last, command);
  }
  return fmt::format(
      "{} has stopped reporting. {} See whether it hangs there, or whether cron still runs it. If "
      "it is meant to run so seldom, raise max_silence.",
      program, last);
}

std::optional<LastError> LastError::read(Fields& fields) {
  std::string message = fields.text();
  const auto time = fields.optional(&Fields::time);
  return time ? std::optional(LastError{std::move(message), *time}) : std::nullopt;
}

}  // namespace synchpoint
