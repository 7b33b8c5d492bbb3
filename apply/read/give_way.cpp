#include "apply/read/give_way.hpp"

#include "common/base/log.hpp"

namespace synchpoint::apply {
namespace {

constexpr Duration kLookInterval{250};

}  // namespace

GiveWay::GiveWay(Source& source, std::vector<TableName> tables)
    : source_(source), address_(source.connection->address()), tables_(std::move(tables)) {
  add(source);
  if (!sessions_.empty())
    thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void GiveWay::add(Source& helper) {
  const auto session = helper.engine->session_id();
  const std::lock_guard lock(mutex_);
  if (session) sessions_.push_back(*session);
}

void GiveWay::watch(const std::stop_token& stop) {
  std::optional<Source> lookout;  // which a short read never needs
  bool has_warned = false;
  std::unique_lock lock(mutex_);
  while (!never_.wait_for(lock, stop, kLookInterval, [&stop] { return stop.stop_requested(); })) {
    try {
      if (!lookout) lookout.emplace(address_, SourceUse::rows());
      if (!lookout->engine->is_in_the_way(sessions_, tables_)) continue;
      source_.ending.request_stop();
      while (!sessions_.empty()) {
        const std::string session = std::move(sessions_.back());
        sessions_.pop_back();
        lookout->engine->end_session(session);
      }
      return;
    } catch (const Error& error) {
      if (!std::exchange(has_warned, true))
        log::warning("cannot see whether the application waits for this read: {}", error.what());
      lookout.reset();
    }
  }
}

}  // namespace synchpoint::apply
