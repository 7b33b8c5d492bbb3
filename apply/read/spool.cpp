#include "apply/read/spool.hpp"
#include <fcntl.h>
#include <cstdlib>
#include "common/base/error.hpp"

namespace synchpoint::apply {
namespace {

// Not /tmp, which is often memory.
std::string spool_directory() {
  const char* chosen = secure_getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

[[noreturn]] void lack_room() {
  throw DatabaseError(Fault::NoSpace, "",
                      fmt::format("cannot keep the rows of a large transaction or comparison in "
                                  "{}: {}. Make room there, or set TMPDIR.",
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

void SpillFile::append(const void* data, size_t size) {
  if (!file_) file_.emplace(open_nameless_file());
  for (size_t done = 0; done < size;) {
    const ssize_t written =
        pwrite(file_->get(), static_cast<const char*>(data) + done, size - done, file_size_);
    if (written <= 0) lack_room();
    done += written;
    file_size_ += written;
  }
}

void SpillFile::read(off_t& offset, void* data, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t got =
        pread(file_.value().get(), static_cast<char*>(data) + done, size - done, offset);
    if (got <= 0) lack_room();
    done += got;
    offset += got;
  }
}

SpillFile::Place SpillFile::store(const RowBatch& batch, const Place& link) {
  const Place place{file_size_, batch.width(), batch.bytes().size(), batch.bounds().size()};
  append(&link, sizeof link);
  append(batch.bytes().data(), place.bytes);
  append(batch.bounds().data(), place.bounds * sizeof(uint32_t));
  return place;
}

std::pair<RowBatch, SpillFile::Place> SpillFile::fetch(const Place& place) const {
  Place link;
  std::string bytes(place.bytes, '\0');
  std::vector<uint32_t> bounds(place.bounds);
  off_t offset = place.offset;
  read(offset, &link, sizeof link);
  read(offset, bytes.data(), bytes.size());
  read(offset, bounds.data(), bounds.size() * sizeof(uint32_t));
  return {RowBatch(place.width, std::move(bytes), std::move(bounds)), link};
}

}  // namespace synchpoint::apply
