#include "common/engines/sqlite/busy_wait.hpp"

#include <map>
#include <mutex>
#include <thread>
#include "common/base/ranges.hpp"

namespace synchpoint::sqlite {
namespace {

constexpr Duration kBusyLimit = std::chrono::seconds(10);
constexpr int kLongestPauseMilliseconds = 20;

struct Writers {
  std::mutex mutex;
  std::map<const BusyWait*, std::pair<std::string, std::thread::id>> files;
};

Writers& writers() {
  static Writers all;
  return all;
}

// A thread that holds any lock itself must not wait for ever, or two might wait for each other.
bool is_held_by_another_thread(const std::string& path) {
  const std::lock_guard lock(writers().mutex);
  return any_of(writers().files,
                [&path](const auto& entry) { return entry.second.first == path; }) &&
         !any_of(writers().files, [](const auto& entry) {
           return entry.second.second == std::this_thread::get_id();
         });
}

}  // namespace

void BusyWait::note_writing(bool is_writing) {
  if (std::exchange(is_writing_, is_writing) == is_writing) return;
  const std::lock_guard lock(writers().mutex);
  if (is_writing) {
    writers().files[this] = {path_, std::this_thread::get_id()};
  } else {
    writers().files.erase(this);
  }
}

bool BusyWait::pause(int attempts) {
  if (attempts == 0 || is_held_by_another_thread(path_)) patience_ = Deadline(kBusyLimit);
  std::this_thread::sleep_for(Duration(std::min(attempts + 1, kLongestPauseMilliseconds)));
  return !patience_.passed();
}

}  // namespace synchpoint::sqlite
