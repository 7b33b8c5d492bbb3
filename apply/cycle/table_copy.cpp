#include "apply/cycle/table_copy.hpp"

#include <atomic>
#include <future>

#include "apply/member/source_queries.hpp"
#include "apply/write/table_writer.hpp"
#include "common/db/transaction.hpp"
#include "common/log.hpp"

namespace synchpoint::apply {
namespace {

// The copies that nobody has begun.
class Queue {
 public:
  Queue(std::span<TableCopy> copies, ErrorDetail detail) : copies_(copies), detail_(detail) {}

  void work(Source& source, Target& target) {
    try {
      for (size_t index = next_++; index < copies_.size(); index = next_++) {
        Transaction transaction(*target.connection);
        copy_table(source, target, copies_[index], detail_);
        transaction.commit();
      }
    } catch (...) {
      next_ = copies_.size();
      throw;
    }
  }

  // A server that has no room for another connection only makes the copy slower.
  void help(const Address& source_address, const Address& target_address,
            const std::string& snapshot) {
    std::optional<Source> source;
    std::optional<Target> target;
    try {
      source.emplace(source_address);
      target.emplace(target_address);
    } catch (const Error& error) {
      log::warning("copying with fewer jobs: {}", error.what());
      return;
    }
    const Transaction transaction(*source->connection, Access::Snapshot);
    source->engine->join_snapshot(snapshot);
    work(*source, *target);
  }

 private:
  std::span<TableCopy> copies_;
  ErrorDetail detail_;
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
  jobs = target.engine->has_one_writer() ? 1 : std::min(jobs, copies.size());
  const std::string snapshot = jobs > 1 ? source.engine->share_snapshot() : "";
  Queue queue(copies, detail);
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < jobs) {
    helpers.push_back(std::async(std::launch::async, &Queue::help, &queue,
                                 source.connection->address(), target.connection->address(),
                                 snapshot));
  }
  queue.work(source, target);
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace synchpoint::apply
