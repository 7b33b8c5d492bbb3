#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>

#include "common/base/stop.hpp"

namespace synchpoint {

// Hands items from one thread to another, in order. The sender waits while too much is under way.
template <typename Item>
class Channel {
 public:
  explicit Channel(size_t capacity_bytes) : capacity_(capacity_bytes) {}

  // Returns false, having sent nothing, once `stop` is requested.
  bool send(Item item, size_t bytes, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [this] { return bytes_ < capacity_; });
    if (stop.stop_requested()) return false;
    bytes_ += bytes;
    items_.emplace_back(std::move(item), bytes);
    changed_.notify_all();
    return true;
  }

  // Empty if nothing came within `wait`.
  std::optional<Item> receive(Duration wait) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, wait, [this] { return !items_.empty(); })) return std::nullopt;
    std::optional<Item> item = std::move(items_.front().first);
    bytes_ -= items_.front().second;
    items_.pop_front();
    changed_.notify_all();
    return item;
  }

 private:
  size_t capacity_;
  size_t bytes_ = 0;
  std::deque<std::pair<Item, size_t>> items_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
};

}  // namespace synchpoint
