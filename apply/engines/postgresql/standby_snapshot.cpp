#include "apply/engines/postgresql/standby_snapshot.hpp"

#include <set>

#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {
namespace {

// A snapshot's bounds, and the transactions between them that were running a moment later.
struct Sighting {
  int64_t xmin = 0;
  int64_t xmax = 0;
  std::set<int64_t> running;
};

std::string spell_ids(const std::set<int64_t>& ids) {
  return join(ids, ",", [](int64_t id) { return std::to_string(id); });
}

Sighting look(Connection& standby, const Sighting& earlier) {
  const RowBatch rows = standby.query_often(embedded_sql("postgresql/running_transactions.sql"),
                                            {"{" + spell_ids(earlier.running) + "}", earlier.xmax});
  Fields fields(rows[0]);
  Sighting now{fields.integer(), fields.integer()};
  for (const std::string& id : split(fields.text(), ','))
    now.running.insert(parse_integer(id).value());
  return now;
}

// The snapshot itself tells that its xmin was running, and that the one before its xmax had ended.
bool is_certain(const Sighting& before, const Sighting& snapshot) {
  const auto is_in_doubt = [&snapshot](int64_t id) {
    return id > snapshot.xmin && id < snapshot.xmax - 1 && !snapshot.running.contains(id);
  };
  for (int64_t id = std::max(before.xmax, snapshot.xmin); id < snapshot.xmax; ++id) {
    if (is_in_doubt(id)) return false;
  }
  return !any_of(before.running, is_in_doubt);
}

}  // namespace

std::string take_standby_snapshot(Connection& standby, const std::function<void()>& lock) {
  const auto witness = connect(standby.address());
  Sighting before = look(*witness, {});
  for (const Deadline limit(std::chrono::seconds(20)); !limit.passed(); throw_if_stop_requested()) {
    lock();
    before = look(*witness, before);
    Sighting snapshot = look(standby, before);
    if (is_certain(before, snapshot)) {
      if (snapshot.xmin < snapshot.xmax) snapshot.running.insert(snapshot.xmin);
      return fmt::format("{}:{}:{}", snapshot.xmin, snapshot.xmax, spell_ids(snapshot.running));
    }
    standby.dialect().roll_back(standby);
    standby.dialect().begin(standby, Access::Snapshot);
  }
  throw TryLater(
      "the standby {} replays commits without a pause, so no snapshot could be placed among them",
      standby.address().label());
}

}  // namespace synchpoint::apply
