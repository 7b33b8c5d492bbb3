#include "common/engines/sqlite/quiet.hpp"

#include "common/base/stop.hpp"
#include "common/control/control_tables.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kQuietTime{200};
// A commit shows only some time after it was written, and no stamp moves then.
constexpr Duration kLongestTrust{2000};

Duration time_until_quiet(Connection& source) {
  const RowBatch last = source.query(
      "SELECT ibmsnap_logmarker, ibmsnap_apply_qual FROM ibmsnap_uow ORDER BY ibmsnap_commitseq "
      "DESC LIMIT 1");
  if (last.empty() || last[0][1]) return Duration::zero();  // the latter was Apply's own
  const auto age = std::chrono::floor<Duration>(current_time() - Fields(last[0]).time());
  return std::chrono::abs(age) < kQuietTime ? kQuietTime - age : Duration::zero();
}

}  // namespace

bool is_quiet(Connection& source) {
  return time_until_quiet(source) == Duration::zero() && !source.has_other_readers();
}

void await_quiet(Connection& source) { pause_for(time_until_quiet(source)); }

std::optional<Timestamp> publishing_is_due(Connection& source) {
  const RowBatch first = source.query(
      "SELECT ibmsnap_logmarker FROM ibmsnap_uow WHERE ibmsnap_commitseq > (SELECT max_commitseq "
      "FROM ibmsnap_restart) ORDER BY ibmsnap_commitseq LIMIT 1");
  return first.empty() ? std::nullopt : std::optional(Fields(first[0]).time() + kLongestDeferral);
}

FileWatch::Stamps FileWatch::stamps() const {
  return map_to(Strings{"", "-wal"}, [this](const std::string& suffix) {
    std::error_code is_missing;
    const std::filesystem::path file =
        std::filesystem::weakly_canonical(source_.address().location(), is_missing).string() +
        suffix;
    return std::pair(std::filesystem::last_write_time(file, is_missing),
                     std::filesystem::file_size(file, is_missing));
  });
}

void FileWatch::look(const std::function<void()>& read) {
  Stamps now = stamps();
  if (now != seen_ || next_look_.passed()) {
    seen_.clear();
    read();
    if (!is_quiet(source_)) return;
    // For when another of our connections keeps the file open.
    source_.query("PRAGMA wal_checkpoint(PASSIVE)");
    const auto is_fresh = [](const auto& stamp) {
      return stamp.first > std::chrono::file_clock::now() - kQuietTime;
    };
    if (any_of(now, is_fresh)) return;
    seen_ = std::move(now);
    next_look_ = Deadline(kLongestTrust);
  }
  source_.rest();
}

}  // namespace synchpoint::capture
