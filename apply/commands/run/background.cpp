#include "apply/commands/run/background.hpp"

#include "apply/commands/validate/schedule.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kMostCycles = 4;
constexpr Duration kIdleLaneLife = std::chrono::seconds(1);

template <typename Result>
bool has_ended(const std::future<Result>& work) {
  return work.wait_for(Duration::zero()) == std::future_status::ready;
}

}  // namespace

bool Background::runs_cycle_of(const std::string& set_name) const {
  return any_of(lanes_, [&set_name](const Lane& lane) {
    return lane.cycle && lane.cycle->set.name == set_name;
  });
}

bool Background::try_cycle(const SubscriptionSet& set, const CycleOptions& options) {
  Lane* lane = find_by(
      lanes_, [](const Lane& each) { return each.cycle.has_value(); }, false);
  if (lane == nullptr && lanes_.size() == kMostCycles) return false;
  if (lane == nullptr) lane = &lanes_.emplace_back(Lane{Worker(request_.target, request_.source)});
  lane->cycle = {set, Clock::now(),
                 std::async(std::launch::async, [&worker = lane->worker, set, options] {
                   try {
                     return worker.run_cycle(set, options);
                   } catch (const Error&) {
                     worker.disconnect(set);
                     throw;
                   }
                 })};
  return true;
}

std::vector<Background::Cycle> Background::take_ended_cycles() {
  std::vector<Cycle> ended;
  for (Lane& lane : lanes_) {
    if (!lane.cycle || !has_ended(lane.cycle->result)) continue;
    ended.push_back(*std::exchange(lane.cycle, std::nullopt));
    lane.kept_until = Deadline(kIdleLaneLife);
  }
  lanes_.remove_if([](const Lane& lane) { return !lane.cycle && lane.kept_until.passed(); });
  return ended;
}

bool Background::may_validate() const { return !validation_.valid() || has_ended(validation_); }

void Background::start_validation(const std::string& set_name) {
  validation_ = std::async(std::launch::async, [this, set_name] {
    try {
      validate_as_scheduled(request_.choice_of(set_name), request_.wait);
    } catch (const std::exception& error) {
      if (!stop_requested())
        log::warning("set {}: its validation is not recorded: {}", set_name, error.what());
    }
  });
}

}  // namespace synchpoint::apply
