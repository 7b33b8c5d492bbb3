#include "common/db/pack.hpp"

#include <fmt/format.h>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace synchpoint {
namespace {

constexpr char kSectionCode = 28;
constexpr char kNullCode = 29;
constexpr char kLineCode = 30;
constexpr char kFieldCode = 31;

constexpr bool is_code(char c) { return (c & ~3) == kSectionCode; }

// Where the first of the codes is, from `at` on; or else the text's size.
size_t find_code(std::string_view text, size_t at) {
  constexpr size_t kStride = 16;
  const size_t nearby = std::min(text.size(), at + kStride);
  for (; at < nearby; ++at) {
    if (is_code(text[at])) return at;
  }
  // Without a branch, so that the compiler can look at many bytes at once.
  for (; at + kStride <= text.size(); at += kStride) {
    uint8_t found = 0;
    for (size_t step = 0; step < kStride; ++step)
      found |= static_cast<uint8_t>(is_code(text[at + step]));
    if (found != 0) break;
  }
  while (at < text.size() && !is_code(text[at])) ++at;
  return at;
}

bool clashes(std::span<const Field> fields, std::string_view mark) {
  return std::any_of(fields.begin(), fields.end(), [mark](Field field) {
    if (!field) return false;
    return mark.empty() ? find_code(*field, 0) < field->size()
                        : field->find(mark) != std::string_view::npos;
  });
}

// Calls Pack::add() again, which ends at the first mark that none of these lines has.
Pack with_another_mark(const Pack& old) {
  Pack pack{old.table, old.first, old.last, 0, "~" + random_token().substr(0, 6)};
  for (PackReader line(old.body, old.mark, old.first); line.next();)
    pack.add(line.table(), line.position(), line.fields());
  return pack;
}

[[noreturn]] void fail_on_damage() {
  throw Failure("a row of ibmsnap_packs is damaged. Run: synchpoint-capture run --cold");
}

}  // namespace

void Pack::add(int section, Position position, std::span<const Field> fields) {
  while (!fields.empty() && !fields.back()) fields = fields.first(fields.size() - 1);
  while (clashes(fields, mark)) *this = with_another_mark(*this);
  const auto put = [this](char code) {
    if (!mark.empty()) body += mark;
    body += code;
  };
  const auto put_number = [this](int64_t number) {
    const fmt::format_int digits(number);
    body.append(digits.data(), digits.size());
  };
  if (std::exchange(last_section, section) != section) {
    put(kSectionCode);
    put_number(section);
  }
  put(kLineCode);
  put_number(position.value - first.value);
  for (const Field field : fields) {
    put(kFieldCode);
    field ? void(body += *field) : put(kNullCode);
  }
  ++lines;
  last = std::max(last, position);
  last_intent = fields.empty() ? 0 : parse_integer(fields[0].value_or("")).value_or(0);
}

void Packer::add(Position position, std::span<const Field> fields) {
  const bool fits = std::exchange(is_open_, true) && packs_.back().body.size() < kPackBytes &&
                    position.value - packs_.back().first.value < kPackSpan;
  if (!fits) packs_.push_back({table_, position});
  packs_.back().add(table_, position, fields);
}

PackReader::PackReader(std::string_view body, std::string_view mark, Position first)
    : rest_(body), mark_(mark), first_(first) {
  if (!take().empty() || (separator_ != 0 && separator_ != kSectionCode)) fail_on_damage();
}

std::string_view PackReader::take() {
  size_t at = find_code(rest_, 0);
  while (!mark_.empty() && at < rest_.size() && !rest_.substr(0, at).ends_with(mark_))
    at = find_code(rest_, at + 1);
  if (at == rest_.size()) {
    separator_ = 0;
    return std::exchange(rest_, {});
  }
  separator_ = rest_[at];
  const std::string_view text = rest_.substr(0, at - mark_.size());
  rest_.remove_prefix(at + 1);
  return text;
}

int64_t PackReader::take_number() {
  const auto number = parse_integer(take());
  if (!number) fail_on_damage();
  return *number;
}

bool PackReader::next() {
  if (separator_ == 0) return false;
  if (separator_ == kSectionCode) table_ = static_cast<int>(take_number());
  if (separator_ != kLineCode) fail_on_damage();
  position_ = {first_.value + take_number()};
  fields_.clear();
  while (separator_ == kFieldCode) {
    Field& field = fields_.emplace_back(take());
    if (separator_ != kNullCode) continue;
    field.reset();
    take();
  }
  return true;
}

}  // namespace synchpoint
