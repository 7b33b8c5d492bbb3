#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace synchpoint {

// Owns what open() returned, which may be its failure.
class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor) : descriptor_(descriptor) {}
  ~FileDescriptor() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;

  explicit operator bool() const { return descriptor_ >= 0; }
  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

inline std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace synchpoint
