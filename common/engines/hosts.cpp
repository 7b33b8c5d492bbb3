#include "common/engines/hosts.hpp"

#include <map>
#include <mutex>

#include "common/base/text.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint {
namespace {

// The host that served an address last is tried first, so a dead one costs its time-out just once.
class Favourites {
 public:
  size_t of(const Address& address) {
    const std::lock_guard lock(mutex_);
    return hosts_[address.label()];
  }
  void note(const Address& address, size_t host) {
    const std::lock_guard lock(mutex_);
    hosts_[address.label()] = host;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, size_t> hosts_;
};

}  // namespace

std::unique_ptr<Connection> connect_to_some_host(
    const Address& address,
    const std::function<std::unique_ptr<Connection>(const Address&)>& open) {
  using Role = Address::Role;
  const size_t count = address.host_count();
  if (count == 1 || address.host()) return open(address);
  static Favourites favourites;
  const Role role = address.role();
  // Of several that would do, Capture's slot is on one, so the choice must not drift.
  const size_t first = role == Role::Primary ? favourites.of(address) : 0;
  Strings verdicts(count);
  std::unique_ptr<Connection> second_best;
  for (size_t step = 0; step < count; ++step) {
    const size_t host = (first + step) % count;
    const Address one = address.at_host(host);
    try {
      auto connection = open(one);
      const bool is_standby = connection->dialect().is_standby(*connection);
      if (role == Role::Any || is_standby == (role != Role::Primary)) {
        favourites.note(address, host);
        return connection;
      }
      verdicts[host] = one.host_label() + (is_standby ? " is read-only" : " is no standby");
      if (role == Role::PreferStandby && !second_best) second_best = std::move(connection);
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::ConnectionLost) throw;
      verdicts[host] = replace_all(error.what(), address.label(), one.host_label());
    }
  }
  if (second_best) return second_best;
  throw DatabaseError(
      Fault::ConnectionLost, "08001",
      fmt::format("no host of {} will do: {}", address.label(), join(verdicts, "; ")));
}

}  // namespace synchpoint
