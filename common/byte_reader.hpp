#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "common/error.hpp"

namespace synchpoint {

// Reads a big-endian wire message from its front. Reading past its end throws.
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
    uint64_t value = 0;
    for (const char next : bytes(sizeof(Integer))) value = value << 8 | static_cast<uint8_t>(next);
    return static_cast<Integer>(value);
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
