#include "apply/replica/decimal.hpp"

#include <fmt/format.h>
#include <boost/multiprecision/cpp_int.hpp>
#include "common/base/text.hpp"

namespace synchpoint::apply {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                              boost::multiprecision::et_off>;

size_t fraction_digits(std::string_view number) {
  return number.size() - std::min(number.find('.'), number.size() - 1) - 1;
}

// The number times 10 to the power of `scale`.
Integer scaled(std::string_view number, size_t scale) {
  std::string digits =
      replace_all(number, ".", "") + std::string(scale - fraction_digits(number), '0');
  digits.erase(0, digits.find_first_not_of("-0"));  // a leading zero would make it octal
  const Integer size = digits.empty() ? Integer() : Integer(digits);
  return number.starts_with('-') ? -size : size;
}

}  // namespace

std::optional<std::string> add_difference(std::string_view a, std::string_view b,
                                          std::string_view c) {
  if (!is_plain_number(a) || !is_plain_number(b) || !is_plain_number(c)) return std::nullopt;
  const size_t scale = std::max({fraction_digits(a), fraction_digits(b), fraction_digits(c)});
  const Integer sum = scaled(a, scale) + scaled(b, scale) - scaled(c, scale);
  std::string digits = fmt::format("{:0>{}}", abs(sum).str(), scale + 1);
  if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
  return sum < 0 ? "-" + digits : digits;
}

}  // namespace synchpoint::apply
