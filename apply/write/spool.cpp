#include "apply/write/spool.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "common/error.hpp"

namespace synchpoint::apply {
namespace {

// Not /tmp, which is often memory.
std::string spool_directory() {
  const char* chosen = secure_getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

[[noreturn]] void lack_room() {
  throw DatabaseError(
      Fault::NoSpace, "",
      fmt::format("cannot keep a large transaction in {}: {}. Make room there, or set TMPDIR.",
                  spool_directory(), last_system_error()));
}

int open_nameless_file() {
  std::string path = spool_directory() + "/synchpoint-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) lack_room();
  unlink(path.c_str());
  return descriptor;
}

}  // namespace

void SpoolSpace::append(const void* data, size_t size) {
  if (!file_) file_.emplace(open_nameless_file());
  for (size_t done = 0; done < size;) {
    const ssize_t written =
        pwrite(file_->get(), static_cast<const char*>(data) + done, size - done, file_size_);
    if (written <= 0) lack_room();
    done += written;
    file_size_ += written;
  }
}

void SpoolSpace::read(off_t offset, void* data, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t got = pread(file_.value().get(), static_cast<char*>(data) + done, size - done,
                              offset + static_cast<off_t>(done));
    if (got <= 0) lack_room();
    done += got;
  }
}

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
  const Spilled spilled{space_->file_size_, batch.width(), batch.bytes().size(),
                        batch.bounds().size()};
  space_->append(batch.bytes().data(), batch.bytes().size());
  space_->append(batch.bounds().data(), batch.bounds().size() * sizeof(uint32_t));
  return spilled;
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
  const auto& spilled = std::get<Spilled>(*entry);
  std::string bytes(spilled.bytes, '\0');
  std::vector<uint32_t> bounds(spilled.bounds);
  space_->read(spilled.offset, bytes.data(), bytes.size());
  space_->read(spilled.offset + static_cast<off_t>(bytes.size()), bounds.data(),
               bounds.size() * sizeof(uint32_t));
  return std::make_shared<const RowBatch>(spilled.width, std::move(bytes), std::move(bounds));
}

}  // namespace synchpoint::apply
