#include "apply/refresh/table_copy.hpp"

#include <atomic>
#include <future>
#include <mutex>

#include "apply/read/source_queries.hpp"
#include "apply/write/table_writer.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

template <typename Step>
int64_t reading(const Job& job, Step step) {
  return blaming_member(step, [&](const DatabaseError& error) {
    return MemberError(job.member->target, unreadable(*job.registration, error), Fault::Other,
                       error.sqlstate());
  });
}

Progress progress_of(Source& source, std::span<const TableCopy> copies) {
  int64_t expected = 0;
  for (const TableCopy& copy : copies) {
    expected += reading(*copy.job, [&] { return source.engine->estimate_rows(copy.select); });
  }
  const std::string others = copies.front().job == copies.back().job ? "" : " and others";
  return {"copying " + to_string(copies.front().job->member->source) + others, expected};
}

void load(Source& source, Target& target, TableCopy& copy, ErrorDetail detail, Progress& progress,
          const std::function<void()>& before_writing = {}) {
  copy.rows = reading(*copy.job, [&] {
    return TableWriter(target, copy.job->bound, detail)
        .load(*source.connection, copy.select, copy.into, progress, before_writing);
  });
}

// Copies that the first pair of connections shares with helpers.
class SharedCopies {
 public:
  SharedCopies(Source& source, Target& target, const SourceSnapshot& snapshot,
               std::span<TableCopy> copies, ErrorDetail detail)
      : source_(source),
        target_(target),
        first_(snapshot),
        copies_(copies),
        detail_(detail),
        progress_(progress_of(source, copies)) {}

  void run(size_t jobs) {
    std::unique_ptr<Lock> sign_of_life;
    std::vector<std::future<void>> helpers;
    if (jobs > 1) snapshot_ = source_.engine->share_snapshot();
    if (!snapshot_.empty()) sign_of_life = target_.store().try_lock(lock_name_);
    while (!snapshot_.empty() && helpers.size() + 1 < jobs) {
      helpers.push_back(std::async(std::launch::async, [this] { help(); }));
    }
    work(source_, target_);
    for (std::future<void>& helper : helpers) helper.get();
  }

 private:
  void work(Source& source, Target& target) {
    try {
      for (size_t index = next_++; index < copies_.size(); index = next_++) {
        Transaction transaction(target.store());
        TableCopy& copy = copies_[index];
        const auto require_lock = [&] {
          &target == &target_ ? target.require_set_lock()
                              : require_first_connection(target.store());
        };
        // Where rows are not taken back with the transaction, it would be too late at its end.
        load(source, target, copy, detail_, progress_, [&] {
          if (target.versions != nullptr) require_lock();
        });
        if (copy.recorded_part) {
          copy.job->stage.parts(target.store()).finish(*copy.recorded_part, copy.rows);
        }
        require_lock();
        transaction.commit();
        fault_point("refresh-after-part");
      }
    } catch (...) {
      next_ = copies_.size();
      throw;
    }
  }

  // If a helper can take the first connection's lock, that connection is lost. The set's lock went
  // with it, so the stage may be another Apply's by now.
  void require_first_connection(Connection& helper) {
    const std::lock_guard one_at_a_time(probing_);
    if (helper.try_lock(lock_name_)) {
      throw TryLater("lost the connection to {} during a copy", helper.address().label());
    }
  }

  // A helper that cannot begin only makes the copy slower.
  void help() {
    std::optional<Source> source;
    std::optional<Target> target;
    std::optional<Transaction> snapshot;
    try {
      source.emplace(source_.connection->address(), SourceUse::rows());
      target.emplace(target_.connection->address());
      first_.share_with(*source);
      snapshot.emplace(*source->connection, Access::Snapshot);
      source->engine->join_snapshot(snapshot_, first_.locked_tables());
    } catch (const Error& error) {
      log::warning("copying with fewer jobs: {}", error.what());
      return;
    }
    work(*source, *target);
  }

  Source& source_;
  Target& target_;

  const SourceSnapshot& first_;
  std::span<TableCopy> copies_;
  ErrorDetail detail_;
  Progress progress_;
  std::string snapshot_;
  std::string lock_name_ = "copy " + random_token();
  std::mutex probing_;
  std::atomic<size_t> next_ = 0;
};

}  // namespace

void copy_table(Source& source, Target& target, TableCopy copy, ErrorDetail detail) {
  Progress progress = progress_of(source, {&copy, 1});
  load(source, target, copy, detail, progress);
  copy.job->rows += copy.rows;
}

void copy_side_by_side(Source& source, Target& target, const SourceSnapshot& snapshot,
                       std::vector<TableCopy> copies, const CycleOptions& options) {
  if (copies.empty()) return;
  SharedCopies(source, target, snapshot, copies, options.detail)
      .run(target.session.has_one_writer() ? 1 : std::min(options.jobs, copies.size()));
  for (const TableCopy& copy : copies) copy.job->rows += copy.rows;
}

}  // namespace synchpoint::apply
