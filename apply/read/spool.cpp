#include "apply/read/spool.hpp"

namespace synchpoint::apply {

void SpoolSpace::fail(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  error_ = std::move(error);
  changed_.notify_all();
}

Spool::Entry Spool::store(RowBatch batch) {
  if (batch.memory() <= space_->memory_left_) {
    space_->memory_left_ -= batch.memory();
    batch.shrink();
    return std::make_shared<const RowBatch>(std::move(batch));
  }
  return space_->file_.store(batch, {});
}

void Spool::add(RowBatch batch) {
  if (batch.empty()) return;
  size_.rows += batch.size();
  size_.bytes += batch.memory();
  Entry entry = store(std::move(batch));
  const std::lock_guard lock(space_->mutex_);
  entries_.push_back(std::move(entry));
  space_->changed_.notify_all();
}

void Spool::close() {
  const std::lock_guard lock(space_->mutex_);
  closed_ = true;
  space_->changed_.notify_all();
}

std::optional<Spool::Entry> Spool::await(size_t index) const {
  std::unique_lock lock(space_->mutex_);
  space_->changed_.wait(lock, [&] { return index < entries_.size() || closed_ || space_->error_; });
  if (index < entries_.size()) return entries_[index];
  if (!closed_) std::rethrow_exception(space_->error_);
  return std::nullopt;
}

Spool::Size Spool::size() const {
  await(SIZE_MAX);
  return size_;
}

SharedBatch Spool::batch(size_t index) const {
  const std::optional<Entry> entry = await(index);
  if (!entry) return nullptr;
  if (const auto* held = std::get_if<SharedBatch>(&*entry)) return *held;
  return std::make_shared<const RowBatch>(
      space_->file_.fetch(std::get<SpillFile::Place>(*entry)).first);
}

}  // namespace synchpoint::apply
