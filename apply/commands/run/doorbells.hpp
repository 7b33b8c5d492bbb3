#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "common/db/connection.hpp"

namespace synchpoint::apply {

// Wakes a daemon's runners as soon as a Capture has committed, so that they need not ask all the
// time. A ring says only that asking is worth it, and they still ask without one.
//
// Each source has a thread and a connection for this alone. A listener that was busy with anything
// else would make the server keep the application's notifications too, and in the end refuse them.
class Doorbells {
 public:
  // Listens to that source, for as long as this is called now and then. Returns whether it does
  // yet.
  bool attend(const Connection& source);

  uint64_t rings();
  // Returns once there have been more than `seen`, or after the limit. Throws Interrupted.
  void await_ring(uint64_t seen, Duration limit);

 private:
  struct Bell {
    Deadline wanted_until;
    bool is_heard = false;
    bool has_ended = true;
    std::jthread thread;
  };

  void listen(const std::stop_token& stop, const Address& address, Bell& bell);
  void hear(const std::stop_token& stop, const Address& address, Bell& bell);
  bool is_wanted(const std::stop_token& stop, const Bell& bell);

  std::mutex mutex_;
  std::condition_variable_any rung_;
  uint64_t rings_ = 0;
  std::map<std::string, Bell>
      bells_;  // by address; last, since destroying one waits for its thread
};

}  // namespace synchpoint::apply
