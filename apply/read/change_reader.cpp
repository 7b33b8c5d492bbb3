#include "apply/read/change_reader.hpp"

#include "apply/model/member_error.hpp"
#include "apply/read/change.hpp"
#include "apply/read/source_queries.hpp"
#include "apply/read/source_state.hpp"
#include "common/base/stop.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kSpoolMemory = size_t{64} << 20;

// A row of a condensed CCD moves on with each change, so it may be found at any later position.
ChangeRange widened(ChangeRange range, const Registration& registration) {
  if (registration.ccd && registration.ccd->condensed) range.through = Position{INT64_MAX};
  return range;
}

}  // namespace

ChangeReader::ChangeReader(Source& source, std::unique_ptr<Transaction> snapshot,
                           std::vector<Order> orders, bool ahead)
    : source_(source),
      snapshot_(std::move(snapshot)),
      orders_(std::move(orders)),
      space_(kSpoolMemory) {
  for (const Order& order : orders_) {
    changes_.push_back({order.member, Spool(space_), order.precedes_copy});
    if (order.member->may_lack_values)
      changes_.back().rereader = std::make_shared<Rereader>(source, *order.registration,
                                                            *order.member, [this] { finish(); });
  }
  if (ahead) {
    reading_ = std::async(std::launch::async, [this] { read_all(); });
    return;
  }
  read_all();
  std::erase_if(changes_, [](const MemberChanges& each) { return each.changes.size().rows == 0; });
}

void ChangeReader::wait() const {
  if (reading_.valid()) reading_.wait();
}

RowCounts ChangeReader::finish() const {
  if (reading_.valid()) reading_.get();
  return rows_;
}

void ChangeReader::read_all() {
  const std::unique_ptr<Transaction> snapshot = std::move(snapshot_);
  try {
    if (!orders_.empty()) source_.engine->prepare_to_read_changes();
    for (size_t index = 0; index < orders_.size(); ++index)
      read(orders_[index], changes_[index].changes);
  } catch (...) {
    space_.fail(std::current_exception());
    throw;
  }
}

void ChangeReader::read(const Order& order, Spool& spool) {
  try {
    for (const Select& select : order.selects) {
      const auto stream = source_.connection->stream(select);
      for (RowBatch batch; stream->next(batch); throw_if_stop_overdue()) {
        if (stop_.stop_requested()) throw Interrupted();
        for (const Row row : batch) {
          if (order.member->definition.kind->uploads()) break;  // which counts what it writes
          const Operation operation = Change(row, 0).operation();
          rows_.inserted += operation == Operation::Insert ? 1 : 0;
          rows_.updated += operation == Operation::Update ? 1 : 0;
          rows_.deleted += operation == Operation::Delete ? 1 : 0;
          if (operation == Operation::Truncate) truncated_.insert(order.member->definition.id());
        }
        if (order.member->may_lack_values) batch = with_marks(batch, order.member->mapping.size());
        spool.add(std::exchange(batch, RowBatch()));
      }
    }
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw MemberError(order.member->table.name, unreadable(*order.registration, error),
                      Fault::Other, error.sqlstate());
  }
  spool.close();
}

ChangeRange pending_range(const Source& source, const SubscriptionSet& set, const Member& member,
                          Position through, const std::optional<std::string>& seen_by) {
  Strings conditions;
  if (member.load_snapshot) conditions.push_back(source.unseen_by(*member.load_snapshot));
  if (seen_by) conditions.push_back("NOT (" + source.unseen_by(*seen_by) + ")");
  ChangeRange range{resume_point(set, member), through};
  if (!conditions.empty()) range.uow_condition = join(conditions, " AND ");
  return range;
}

PendingChanges::PendingChanges(Source& source, const Registration& registration,
                               const BoundMember& member, const ChangeRange& range)
    : reader_(source, nullptr,
              {{std::make_shared<const BoundMember>(member), &registration,
                select_changes(source, registration, member, widened(range, registration))}},
              false) {}

}  // namespace synchpoint::apply
