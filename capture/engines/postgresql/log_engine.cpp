#include "capture/engines/postgresql/log_engine.hpp"

#include <algorithm>

#include "capture/engines/postgresql/wal_reader.hpp"
#include "common/base/ranges.hpp"
#include "common/engines/postgresql/inspector.hpp"
#include "common/engines/postgresql/partitions.hpp"
#include "common/engines/postgresql/slot.hpp"
#include "common/engines/postgresql/source_engine.hpp"

namespace synchpoint::capture {
namespace {

class WalEngine final : public PostgresqlEngine, public LogEngine {
 public:
  using PostgresqlEngine::PostgresqlEngine;

  std::vector<int> changed_registrations(const Registrations& all) override {
    if (streaming_ && !may_stream(source()))
      throw TryLater("synchronous_standby_names has changed");
    if (!statements_to_set_up(source()).empty()) {
      throw LogLost(fmt::format("the publication {} was dropped or altered", kPublication));
    }
    auto digests = read_digests(
        source(), map_to(all, [this](auto& entry) { return fingerprint(entry.second).table; }));
    const bool mending_is_due = next_mending_.passed();
    if (mending_is_due) next_mending_ = Deadline(std::chrono::seconds(30));
    const std::vector<AnnouncedPartition> announced =
        any_of(all, [this](auto& entry) { return may_gain_log_ids(entry.second); })
            ? read_announced_partitions(source())
            : std::vector<AnnouncedPartition>();
    std::vector<int> changed;
    for (const auto& [id, registration] : all) {
      const Fingerprint& known = fingerprint(registration);
      const auto digest = digests.find(known.table);
      if (registration.state == RegistrationState::Dropped) continue;
      // One that has gone again has left no other trace.
      const bool has_new_partition =
          known.partitioned && any_of(announced, [&known](auto& partition) {
            return partition.table == known.table && !known.parts.contains(partition.oid);
          });
      const bool is_of_first_release = known.origin.empty();
      if (digest == digests.end() || has_new_partition || is_of_first_release ||
          registration.is_displaced() || digest->second != known.digest ||
          (known.lacks_identity && mending_is_due))
        changed.push_back(id);
    }
    return changed;
  }

  Inspection inspect(const Registration& registration) override {
    return inspect_table(source(), *this, registration, fingerprint(registration));
  }

  std::vector<int64_t> log_ids(const Registration& registration) const override {
    return map_to(fingerprint(registration).parts, [](auto& part) { return part.first; });
  }

  bool may_gain_log_ids(const Registration& registration) const override {
    return fingerprint(registration).partitioned;
  }

  bool is_logged_by_request(int64_t log_id) override {
    return source().query_flag(
        "SELECT true FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid "
        "WHERE pubname = ? AND prrelid = CAST(? AS oid)",
        {kPublication, log_id});
  }

  void await_all_visible(std::span<const int64_t> transaction_ids) override {
    if (transaction_ids.empty()) return;
    const RowBatch snapshot = source().query(
        "SELECT pg_snapshot_xmax(s) FROM pg_current_snapshot() AS s "
        "UNION ALL SELECT pg_snapshot_xip(pg_current_snapshot()) ORDER BY 1");
    // Those that are running, and then the first id of which none has ended.
    const auto unseen = map_to(snapshot, [](Row row) { return Fields(row).integer(); });
    for (const int64_t id : transaction_ids) {
      if (unseen.empty() || id >= unseen.back() ||
          std::binary_search(unseen.begin(), unseen.end(), id))
        await_visible(id);
    }
  }

  std::unique_ptr<LogReader> open_log(const std::string& bookmark,
                                      CatalogListener& /*catalog*/) override {
    streaming_ = may_stream(source());
    return open_wal(source(), parse_lsn(bookmark), streaming_);
  }

  LogPosition end_of_log() override {
    return query_lsn(source(), "SELECT pg_current_wal_insert_lsn()");
  }

  std::string spell(LogPosition position) const override { return spell_lsn(position); }

 private:
  bool streaming_ = false;
  Deadline next_mending_;
};

}  // namespace

std::unique_ptr<LogEngine> postgresql_log_engine(Connection& source) {
  return std::make_unique<WalEngine>(source);
}

}  // namespace synchpoint::capture
