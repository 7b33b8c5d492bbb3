#include "common/status/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace synchpoint {
namespace {

constexpr const char* kUnknown = "-";

}  // namespace

double seconds_since(Timestamp time) {
  const auto span = std::chrono::round<std::chrono::milliseconds>(current_time() - time);
  return std::max(std::chrono::duration<double>(span).count(), 0.0);
}

std::string spell_seconds(std::optional<double> seconds) {
  if (!seconds) return kUnknown;
  if (*seconds == 0) return "0 s";
  if (*seconds < 1) return fmt::format("{:.0f} ms", *seconds * 1000);
  if (*seconds < 10) return fmt::format("{:.1f} s", *seconds);
  const auto whole = static_cast<int64_t>(*seconds);
  const int64_t minutes = whole / 60;
  const int64_t hours = minutes / 60;
  if (hours >= 24) return fmt::format("{} d {} h", hours / 24, hours % 24);
  if (hours > 0) return fmt::format("{} h {} min", hours, minutes % 60);
  return minutes > 0 ? fmt::format("{} min {} s", minutes, whole % 60) : fmt::format("{} s", whole);
}

std::string spell_age(std::optional<Timestamp> time) {
  return time ? spell_seconds(seconds_since(*time)) + " ago" : kUnknown;
}

std::string spell_bytes(std::optional<int64_t> bytes) {
  if (!bytes) return kUnknown;
  constexpr std::array kUnits{"B", "kB", "MB", "GB", "TB"};
  auto size = static_cast<double>(*bytes);
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.{}f} {}", size, unit > 0 && size < 10 ? 1 : 0, kUnits.at(unit));
}

std::string spell_count(std::optional<int64_t> count) {
  return count ? std::to_string(*count) : kUnknown;
}

std::string spell_time(Timestamp time) {
  const std::string exact = to_string(time);
  return exact.substr(0, exact.find('.')) + " UTC";
}

std::string as_sentence(std::string text) {
  if (!text.ends_with('.') && !text.ends_with(';')) text += '.';
  return text;
}

}  // namespace synchpoint
