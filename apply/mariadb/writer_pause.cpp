#include "apply/mariadb/writer_pause.hpp"

#include <future>
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kMostSessions = 24;  // the last takes all the tables that are left
constexpr Duration kFirstWait =
    std::chrono::seconds(1);  // while nothing is held, and so nobody waits for us
constexpr Duration kLongestPause{200};
constexpr Duration kPatience = std::chrono::seconds(10);

}  // namespace

WriterPause::WriterPause(Connection& source, const std::vector<TableName>& tables)
    : source_(source) {
  for (const TableName& table : tables) {
    const bool is_own = guards_.size() < kMostSessions;
    if (is_own) {
      Guard& guard = guards_.emplace_back(Guard{connect_source(source.address())});
      guard.session->execute("SET SESSION lock_wait_timeout = 1");
      guard.session_id = guard.session->query_value("SELECT CONNECTION_ID()").value_or("");
    }
    guards_.back().statement += (is_own ? "LOCK TABLES " : ", ") + quote(table) + " READ";
  }
  Backoff pauses(Duration(10), kLongestPause);
  for (const Deadline limit(kPatience); !limit.passed();) {
    const Duration pause = pauses.next();
    auto next = guards_.begin();
    while (next != guards_.end() && try_lock(*next, next == guards_.begin() ? kFirstWait : pause))
      ++next;
    if (next == guards_.end()) return;
    for (const Guard& guard : guards_) guard.session->execute("UNLOCK TABLES");
    std::rotate(guards_.begin(), next, next + 1);
    pause_for(2 * pause);
  }
  throw TryLater(
      "the tables that are to be read were never all free of writers for a moment. If that lasts, "
      "take fewer of them at a time");
}

bool WriterPause::try_lock(Guard& guard, Duration patience) {
  auto locking =
      std::async(std::launch::async, [&guard] { guard.session->execute(guard.statement); });
  if (locking.wait_for(patience) == std::future_status::timeout)
    source_.execute("KILL QUERY " + guard.session_id);
  try {
    locking.get();
    return true;
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Contention) throw;
    return false;
  }
}

}  // namespace synchpoint::apply
