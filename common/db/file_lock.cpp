#include "common/db/file_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/file_descriptor.hpp"

namespace synchpoint {
namespace {

constexpr mode_t kForAll = 0666;

// In a sticky folder O_CREAT fails on another user's file, so it comes second.
int open_or_create(const std::string& path) {
  const int existing = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (existing >= 0 || errno != ENOENT) return existing;
  return open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kForAll);
}

class FileLock final : public Lock {
 public:
  explicit FileLock(const std::string& path) : file_(open_or_create(path)) {
    if (!file_) throw UsageError("cannot open the lock file {}: {}", path, last_system_error());
  }

  bool try_take(const std::string& name) {
    const struct flock byte {
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(hash_bytes(name) >> 2),
      .l_len = 1
    };
    return fcntl(file_.get(), F_OFD_SETLK, &byte) == 0;
  }

 private:
  FileDescriptor file_;
};

}  // namespace

std::unique_ptr<Lock> try_file_lock(const std::string& path, const std::string& name) {
  auto lock = std::make_unique<FileLock>(path);
  return lock->try_take(name) ? std::move(lock) : nullptr;
}

std::string host_lock_file() {
  // /dev/shm is open to all on every Linux, and a service's private /tmp does not hide it.
  std::string path = "/dev/shm/synchpoint.lock";
  const FileDescriptor made(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, kForAll));
  if (made) fchmod(made.get(), kForAll);  // whatever the umask
  return path;
}

}  // namespace synchpoint
