#include "capture/postgresql/log_engine.hpp"

#include "capture/postgresql/wal_reader.hpp"
#include "common/capture/postgresql/engine.hpp"
#include "common/capture/postgresql/inspector.hpp"
#include "common/capture/postgresql/slot.hpp"
#include "common/ranges.hpp"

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
    std::vector<int> changed;
    for (const auto& [id, registration] : all) {
      const Fingerprint& known = fingerprint(registration);
      const auto digest = digests.find(known.table);
      if (registration.state == RegistrationState::Dropped) continue;
      if (digest == digests.end() || digest->second != known.digest ||
          (known.lacks_identity && mending_is_due))
        changed.push_back(id);
    }
    return changed;
  }

  Inspection inspect(const Registration& registration) override {
    return inspect_table(source(), *this, registration);
  }

  std::vector<int64_t> log_ids(const Registration& registration) const override {
    return map_to(fingerprint(registration).parts, [](auto& part) { return part.first; });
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
