#include "apply/model/json_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "apply/model/spelling.hpp"
#include "common/base/json.hpp"
#include "common/base/ranges.hpp"
#include "common/base/text.hpp"

namespace synchpoint::apply {
namespace {

// Prints what the parser meets. The library's own values would round the numbers.
class JsonbPrinter final : public nlohmann::json::json_sax_t {
 public:
  explicit JsonbPrinter(JsonNumbers numbers) : numbers_(numbers) {}

  std::string take() { return std::move(open_.front().items.front().value); }

  bool null() override { return add("null"); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool number_float(number_float_t value, const string_t& text) override {
    const std::string exact = without_exponent(text);
    if (numbers_ == JsonNumbers::Exact) return add(exact);
    const std::string digits = shortest(exact);
    return (numbers_ != JsonNumbers::Doubles ||
            digits == shortest(without_exponent(fmt::format("{}", value)))) &&
           add(digits);
  }
  bool string(string_t& text) override { return can_hold(text) && add(quoted(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_object(size_t /*size*/) override { return begin(); }
  bool key(string_t& text) override {
    open_.back().next_key = text;
    return can_hold(text);
  }
  bool end_object() override {
    std::vector<Item> items = end();
    const auto rank = [](const Item& item) {
      return std::pair(item.key.size(), std::string_view(item.key));
    };
    std::sort(items.begin(), items.end(), [&](auto& a, auto& b) { return rank(a) < rank(b); });
    const auto have_one_key = [](const Item& a, const Item& b) { return a.key == b.key; };
    const auto pair = [](const Item& item) { return quoted(item.key) + ": " + item.value; };
    return std::adjacent_find(items.begin(), items.end(), have_one_key) == items.end() &&
           add("{" + join(items, ", ", pair) + "}");
  }
  bool start_array(size_t /*size*/) override { return begin(); }
  bool end_array() override { return add("[" + join(end(), ", ", &Item::value) + "]"); }

  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  struct Item {
    std::string key;
    std::string value;
  };
  struct Container {
    std::vector<Item> items;
    std::string next_key;
  };

  static std::string quoted(const std::string& text) { return dump_json(nlohmann::json(text)); }
  static std::string shortest(const std::string& number) {
    std::string digits;
    append_respelt(Spelling::Number, number, digits);
    return digits;
  }
  bool can_hold(const std::string& text) const {
    return numbers_ != JsonNumbers::Exact || !contains(text, '\0');
  }

  bool add(std::string value) {
    open_.back().items.push_back({std::move(open_.back().next_key), std::move(value)});
    return true;
  }
  bool begin() {
    constexpr size_t kDeepest = 1000;
    open_.emplace_back();
    return open_.size() < kDeepest;
  }
  std::vector<Item> end() {
    std::vector<Item> items = std::move(open_.back().items);
    open_.pop_back();
    return items;
  }

  JsonNumbers numbers_;
  std::vector<Container> open_{1};
};

// The library would pass over a byte order mark, and end at a zero byte.
bool has_stray_bytes(std::string_view text) {
  return text.starts_with("\uFEFF") || contains(text, '\0');
}

}  // namespace

bool is_json(std::string_view text) {
  return !has_stray_bytes(text) && nlohmann::json::accept(text);
}

std::optional<std::string> as_jsonb(std::string_view text, JsonNumbers numbers) {
  JsonbPrinter printer(numbers);
  if (has_stray_bytes(text) || !nlohmann::json::sax_parse(text, &printer)) return std::nullopt;
  return printer.take();
}

}  // namespace synchpoint::apply
