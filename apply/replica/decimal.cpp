#include "apply/replica/decimal.hpp"

#include <algorithm>
#include <vector>

namespace synchpoint::apply {
namespace {

struct Term {
  int sign;
  std::string_view whole;
  std::string_view fraction;
};

std::optional<Term> parse_term(std::string_view text, int sign) {
  if (text.starts_with('-')) {
    text.remove_prefix(1);
    sign = -sign;
  }
  const size_t point = std::min(text.find('.'), text.size());
  const Term term{sign, text.substr(0, point), text.substr(std::min(point + 1, text.size()))};
  const auto is_digits = [](std::string_view part) {
    return part.find_first_not_of("0123456789") == std::string_view::npos;
  };
  return !term.whole.empty() && is_digits(term.whole) && is_digits(term.fraction)
             ? std::optional(term)
             : std::nullopt;
}

// From the sum of each place's digits, the lowest first. Empty if the number is negative.
std::optional<std::string> carried(const std::vector<int>& places, int sign) {
  std::string digits;
  int carry = 0;
  for (const int place : places) {
    const int sum = sign * place + carry;
    const int digit = (sum % 10 + 10) % 10;
    digits += static_cast<char>('0' + digit);
    carry = (sum - digit) / 10;
  }
  std::reverse(digits.begin(), digits.end());
  return carry < 0 ? std::nullopt : std::optional(digits);
}

}  // namespace

std::optional<std::string> add_difference(std::string_view a, std::string_view b,
                                          std::string_view c) {
  std::vector<Term> terms;
  size_t scale = 0;
  size_t whole = 0;
  for (const auto& term : {parse_term(a, 1), parse_term(b, 1), parse_term(c, -1)}) {
    if (!term) return std::nullopt;
    terms.push_back(*term);
    scale = std::max(scale, term->fraction.size());
    whole = std::max(whole, term->whole.size() + 1);
  }
  std::vector<int> places(whole + scale);
  for (const Term& term : terms) {
    size_t place = scale + term.whole.size();
    for (const std::string_view part : {term.whole, term.fraction}) {
      for (const char digit : part) places[--place] += term.sign * (digit - '0');
    }
  }
  const auto positive = carried(places, 1);
  std::string digits = positive ? *positive : carried(places, -1).value();
  digits.erase(0, std::min(digits.find_first_not_of('0'), whole - 1));
  if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
  return positive ? digits : "-" + digits;
}

}  // namespace synchpoint::apply
