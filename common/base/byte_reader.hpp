#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "common/base/error.hpp"

namespace synchpoint {

// Reads a wire message from its front. Reading past its end throws.
class ByteReader {
 public:
  explicit ByteReader(std::string_view message) : rest_(message) {}

  std::string_view bytes(size_t count) {
    if (count > rest_.size()) throw Failure("the server sent a message that is cut short");
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  char byte() { return bytes(1).front(); }

  template <std::integral Integer>
  Integer integer() {
    return static_cast<Integer>(big_endian(sizeof(Integer)));
  }

  // Both of up to eight bytes.
  uint64_t big_endian(size_t count) {
    uint64_t value = 0;
    for (const char next : bytes(count)) value = value << 8 | static_cast<uint8_t>(next);
    return value;
  }
  uint64_t little_endian(size_t count) {
    const std::string_view taken = bytes(count);
    uint64_t value = 0;
    while (count > 0) value = value << 8 | static_cast<uint8_t>(taken[--count]);
    return value;
  }

  // Text that a zero byte ends.
  std::string_view c_string() {
    const std::string_view text = bytes(rest_.find('\0'));
    byte();
    return text;
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace synchpoint
