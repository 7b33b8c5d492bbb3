#include "common/base/timestamp.hpp"

#include <algorithm>
#include <regex>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace synchpoint {

namespace chrono = std::chrono;

Timestamp current_time() {
  return chrono::time_point_cast<chrono::microseconds>(chrono::system_clock::now());
}

std::string to_string(Timestamp time) {
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss clock(time - midnight);
  std::string text = "0000-00-00 00:00:00.000000";
  // By hand, because Capture spells one time for every transaction.
  const auto put = [&text](size_t end, int64_t number) {
    for (; number > 0; number /= 10) text[--end] = static_cast<char>('0' + number % 10);
  };
  put(4, static_cast<int>(date.year()) % 10000);
  put(7, static_cast<unsigned>(date.month()));
  put(10, static_cast<unsigned>(date.day()));
  put(13, clock.hours().count());
  put(16, clock.minutes().count());
  put(19, clock.seconds().count());
  put(26, clock.subseconds().count());
  return text;
}

Timestamp parse_timestamp(std::string_view text) {
  const auto number = [text](size_t at, size_t digits) {
    const auto value = parse_integer(text.substr(std::min(at, text.size()), digits));
    if (!value) throw Failure("a control table holds '{}' where a time belongs", text);
    return static_cast<int>(*value);
  };
  const chrono::sys_days date = chrono::year(number(0, 4)) / number(5, 2) / number(8, 2);
  Timestamp time = date + chrono::hours(number(11, 2)) + chrono::minutes(number(14, 2)) +
                   chrono::seconds(number(17, 2));
  int weight = 100000;
  for (size_t at = 20; at < text.size() && text[19] == '.' && text[at] >= '0'; ++at) {
    time += chrono::microseconds(number(at, 1) * weight);
    weight /= 10;
  }
  return time;
}

std::optional<Timestamp> parse_typed_time(std::string_view typed) {
  static const std::regex kForm(
      R"((\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d(?:[.,]\d{1,9})?)? ?(?:Z|UTC|([+-])([01]\d):?([0-5]\d)?)?)?)");
  const std::string text = to_upper(trim(typed));
  std::smatch parts;
  if (!std::regex_match(text, parts, kForm)) return std::nullopt;
  const auto part = [&parts](size_t index, const char* usual) {
    return parts[index].matched ? parts.str(index) : usual;
  };
  const std::string whole =
      part(1, "") + " " + part(2, "00:00") + replace_all(part(3, ":00"), ",", ".");
  const Timestamp time = parse_timestamp(whole);
  // One such as 30 February comes out as another.
  if (whole < "1970" || !whole.starts_with(to_string(time).substr(0, 19))) return std::nullopt;
  const chrono::minutes offset(std::stoi(part(5, "0")) * 60 + std::stoi(part(6, "0")));
  return parts.str(4) == "-" ? time + offset : time - offset;
}

Timestamp time_ago(std::chrono::minutes span) {
  return std::max(current_time() - span, Timestamp());
}

}  // namespace synchpoint
