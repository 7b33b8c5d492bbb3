#include "apply/read/change_reader.hpp"

#include "apply/model/member_error.hpp"
#include "apply/read/change.hpp"
#include "apply/read/source_queries.hpp"
#include "apply/read/source_state.hpp"
#include "common/base/stop.hpp"

namespace synchpoint::apply {
namespace {

// Beside it stand the runs that are being netted, and a SQLite target's cache.
constexpr size_t kSpoolMemory = size_t{40} << 20;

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
    read_packs();
    if (any_of(orders_, [](const Order& order) { return !order.unpacking; }))
      source_.store_engine().prepare_to_read_changes();
    for (size_t index = 0; index < orders_.size(); ++index) {
      if (!orders_[index].unpacking) read(index);
    }
  } catch (...) {
    space_.fail(std::current_exception());
    throw;
  }
}

void ChangeReader::take(size_t index, RowBatch batch) {
  if (stop_.stop_requested()) throw Interrupted();
  const BoundMember& member = *orders_[index].member;
  if (!member.definition.kind->uploads()) {  // which counts what it writes
    for (const Row row : batch) {
      const Operation operation = Change(row, 0).operation();
      rows_.inserted += operation == Operation::Insert ? 1 : 0;
      rows_.updated += operation == Operation::Update ? 1 : 0;
      rows_.deleted += operation == Operation::Delete ? 1 : 0;
      if (operation == Operation::Truncate) truncated_.insert(member.definition.id());
    }
  }
  if (member.may_lack_values) batch = with_marks(batch, member.mapping.size());
  changes_[index].changes.add(std::move(batch));
}

void ChangeReader::read_packs() {
  std::vector<size_t> indexes;
  std::vector<const Unpacking*> plans;
  for (size_t index = 0; index < orders_.size(); ++index) {
    if (const auto& plan = orders_[index].unpacking) {
      indexes.push_back(index);
      plans.push_back(&*plan);
    }
  }
  if (plans.empty()) return;
  unpack(source_.store(), plans,
         [&](size_t plan, RowBatch batch) { take(indexes[plan], std::move(batch)); });
  for (const size_t index : indexes) changes_[index].changes.close();
}

void ChangeReader::read(size_t index) {
  const Order& order = orders_[index];
  try {
    for (const Select& select : order.selects) {
      const auto stream = source_.store().stream(select);
      for (RowBatch batch; stream->next(batch); throw_if_stop_overdue())
        take(index, std::exchange(batch, RowBatch()));
    }
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw MemberError(order.member->table.name, unreadable(*order.registration, error),
                      Fault::Other, error.sqlstate());
  }
  changes_[index].changes.close();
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
