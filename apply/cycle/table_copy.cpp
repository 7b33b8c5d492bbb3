#include "apply/cycle/table_copy.hpp"

#include <atomic>
#include <future>
#include <mutex>

#include "apply/member/source_queries.hpp"
#include "apply/write/table_writer.hpp"
#include "common/db/transaction.hpp"
#include "common/log.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

// Copies that the first pair of connections shares with helpers.
class SharedCopies {
 public:
  SharedCopies(Source& source, Target& target, std::span<TableCopy> copies, ErrorDetail detail)
      : source_(source), target_(target), copies_(copies), detail_(detail) {}

  void run(size_t jobs) {
    std::unique_ptr<Lock> sign_of_life;
    std::vector<std::future<void>> helpers;
    if (jobs > 1) {
      snapshot_ = source_.engine->share_snapshot();
      sign_of_life = target_.connection->dialect().try_lock(*target_.connection, lock_name_);
    }
    while (helpers.size() + 1 < jobs) {
      helpers.push_back(std::async(std::launch::async, [this] { help(); }));
    }
    work(source_, target_);
    for (std::future<void>& helper : helpers) helper.get();
  }

 private:
  void work(Source& source, Target& target) {
    try {
      for (size_t index = next_++; index < copies_.size(); index = next_++) {
        Transaction transaction(*target.connection);
        copy_table(source, target, copies_[index], detail_);
        if (&target != &target_) require_first_connection(*target.connection);
        transaction.commit();
      }
    } catch (...) {
      next_ = copies_.size();
      throw;
    }
  }

  // The set's lock went with that connection, so the stage may be another Apply's by now.
  void require_first_connection(Connection& helper) {
    const std::lock_guard one_at_a_time(probing_);
    if (helper.dialect().try_lock(helper, lock_name_)) {
      throw TryLater("lost the connection to {} during a copy", helper.address().label());
    }
  }

  // A helper that cannot begin only makes the copy slower.
  void help() {
    std::optional<Source> source;
    std::optional<Target> target;
    std::optional<Transaction> snapshot;
    try {
      source.emplace(source_.connection->address());
      target.emplace(target_.connection->address());
      snapshot.emplace(*source->connection, Access::Snapshot);
      source->engine->join_snapshot(snapshot_, map_to(copies_, [](const TableCopy& copy) {
                                      return copy.registration->source;
                                    }));
    } catch (const Error& error) {
      log::warning("copying with fewer jobs: {}", error.what());
      return;
    }
    work(*source, *target);
  }

  Source& source_;
  Target& target_;
  std::span<TableCopy> copies_;
  ErrorDetail detail_;
  std::string snapshot_;
  std::string lock_name_ = "copy " + random_token();
  std::mutex probing_;
  std::atomic<size_t> next_ = 0;
};

}  // namespace

void copy_table(Source& source, Target& target, TableCopy& copy, ErrorDetail detail) {
  try {
    copy.rows =
        TableWriter(target, *copy.member, detail).load(*source.connection, copy.select, copy.into);
  } catch (const MemberError&) {
    throw;
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw MemberError(copy.member->table.name, unreadable(*copy.registration, error), Fault::Other,
                      error.sqlstate());
  }
}

void copy_side_by_side(Source& source, Target& target, std::span<TableCopy> copies, size_t jobs,
                       ErrorDetail detail) {
  SharedCopies(source, target, copies, detail)
      .run(target.engine->has_one_writer() ? 1 : std::min(jobs, copies.size()));
}

}  // namespace synchpoint::apply
