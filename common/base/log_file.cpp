#include "common/base/log_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>

#include "common/base/error.hpp"
#include "common/base/file_descriptor.hpp"

namespace synchpoint::log {
namespace {

constexpr int kAppend = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
constexpr mode_t kNotForAll = 0640;  // a message may quote a row

// A file that a command under sudo made would otherwise lock the service out.
void create_for_folders_owner(const std::string& path) {
  const FileDescriptor made(open(path.c_str(), kAppend | O_EXCL, kNotForAll));
  struct stat folder {};
  if (made && stat(std::filesystem::absolute(path).parent_path().c_str(), &folder) == 0)
    std::ignore = fchown(made.get(), folder.st_uid, folder.st_gid);
}

FileDescriptor open_for_append(const std::string& path) {
  if (geteuid() == 0) create_for_folders_owner(path);
  return FileDescriptor(open(path.c_str(), kAppend, kNotForAll));
}

}  // namespace

File::File(const std::filesystem::path& path, int64_t most_bytes, int64_t old_files)
    : path_(path), most_bytes_(most_bytes), old_files_(old_files) {
  if (!open_for_append(path_)) {
    const std::string cause = last_system_error();
    throw UsageError(
        "cannot write the log file {}: {}. Make its folder, and let this user write there.", path_,
        cause);
  }
}

std::string File::numbered(int64_t number) const {
  return number == 0 ? path_ : fmt::format("{}.{}", path_, number);
}

std::optional<std::string> File::rotate_if_full() const {
  // A link or a device, such as /dev/stdout, is not ours to rename.
  struct stat named {};
  const auto is_full = [&] {
    return lstat(path_.c_str(), &named) == 0 && S_ISREG(named.st_mode) &&
           named.st_size >= most_bytes_;
  };
  if (!is_full()) return std::nullopt;

  // Of all who find it full, the one that locks it while it still has the name rotates it.
  const FileDescriptor file = open_for_append(path_);
  if (!file) return last_system_error();
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK ? std::nullopt : std::optional(last_system_error());
  }
  struct stat locked {};
  if (fstat(file.get(), &locked) != 0 || !is_full() || locked.st_ino != named.st_ino) {
    return std::nullopt;
  }

  int64_t last = 1;
  while (last < old_files_ && access(numbered(last).c_str(), F_OK) == 0) ++last;
  for (; last > 0; --last) {
    const std::string from = numbered(last - 1);
    const std::string to = numbered(last);
    if (std::rename(from.c_str(), to.c_str()) != 0) return last_system_error();
  }
  return std::nullopt;
}

std::optional<std::string> File::append(std::string_view line) const {
  const FileDescriptor file = open_for_append(path_);
  if (!file) return last_system_error();
  const ssize_t written = ::write(file.get(), line.data(), line.size());
  if (written < 0) return last_system_error();
  if (static_cast<size_t>(written) == line.size()) return std::nullopt;
  // Half a line would spoil the next one too.
  const bool taken_back = ftruncate(file.get(), lseek(file.get(), 0, SEEK_CUR) - written) == 0;
  return taken_back ? "no room for a line" : "a line was cut short";
}

}  // namespace synchpoint::log
