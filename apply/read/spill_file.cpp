#include "apply/read/spill_file.hpp"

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
