// Reading what `status` says.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/acceptance/shop.hpp"

namespace harness {

using Json = nlohmann::json;

// Ends the test unless the command exits with `code`.
inline Json status_of(Command command, int code = 0) {
  command.words = command.words + Words{"--format", "json"};
  const Result result = command.run();
  require(exits(result, code));
  return Json::parse(result.out);
}

inline Command capture_status(const Url& source, const Words& flags = {}) {
  return capture_command(source, Words{"status"} + flags);
}

inline Command apply_status(const Url& target, const Words& flags = {}) {
  return apply_command(target, Words{"status"} + flags);
}

// A time that is further back than any limit.
constexpr const char* kLongAgo = "'2001-02-03 04:05:06'";

}  // namespace harness
