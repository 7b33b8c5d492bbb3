#include "capture/run/background_pruner.hpp"

#include <condition_variable>
#include <mutex>

#include "common/base/error.hpp"
#include "common/base/log.hpp"
#include "common/engines/registry.hpp"
#include "common/source/pruner.hpp"

namespace synchpoint::capture {
namespace {

// Returns false if it was told to stop meanwhile.
bool rest(const std::stop_token& stop, std::chrono::seconds interval) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, interval, [] { return false; });
  return !stop.stop_requested();
}

void keep_pruning(const std::stop_token& stop, const Address& address,
                  const Parameters& parameters) {
  std::unique_ptr<Connection> source;
  while (rest(stop, parameters.prune_interval)) {
    try {
      if (!source) source = connect_source(address);
      prune(*source, parameters, stop);
    } catch (const Interrupted&) {
      return;
    } catch (const std::exception& error) {
      log::warning("cannot prune: {}", error.what());
      source.reset();
    }
  }
}

}  // namespace

BackgroundPruner::BackgroundPruner(const Address& source, const Parameters& parameters)
    : thread_(keep_pruning, source, parameters) {}

}  // namespace synchpoint::capture
