#include "apply/model/mask.hpp"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include "apply/model/common_types.hpp"
#include "common/base/error.hpp"
#include "common/base/ranges.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

using Rule = Mask::Rule;

constexpr size_t kHashBytes = 16;
constexpr size_t kUuidLength = 36;
constexpr size_t kMailboxBytes = 12;
constexpr std::string_view kMailDomain = "@example.invalid";

// In the order of Rule.
Strings rule_names() { return {"null", "constant", "hash", "email", "last-digits", "month"}; }

std::string& the_key() {
  static std::string key;
  return key;
}

const std::string& required_key() {
  constexpr size_t kFewestCharacters = 16;
  if (the_key().size() >= kFewestCharacters) return the_key();
  throw UsageError(
      "the masks hash and email need a secret key of {} characters or more. Give it as "
      "SYNCHPOINT_MASK_KEY, or as mask-key in the --config file",
      kFewestCharacters);
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// In `form`, 9 stands for a digit and f for a hexadecimal one.
bool begins_like(std::string_view text, std::string_view form) {
  return text.size() >= form.size() &&
         std::equal(form.begin(), form.end(), text.begin(), [](char wanted, char c) {
           return wanted == '9'   ? is_digit(c)
                  : wanted == 'f' ? std::isxdigit(static_cast<unsigned char>(c)) != 0
                                  : c == wanted;
         });
}

ColumnType text_type(const ColumnType& clear, size_t least_characters) {
  if (clear.kind != TypeKind::Text || !clear.size) return common_type(TypeKind::Text);
  return varchar_type(std::max(*clear.size, static_cast<int64_t>(least_characters)));
}

std::optional<ColumnType> number_type(const ColumnType& clear) {
  constexpr int64_t kDigitsOf64Bits = 20;
  if (clear.kind == TypeKind::Integer) {
    const int64_t bytes = clear.size.value_or(8);
    return integer_type(bytes <= 2 ? 2 : bytes <= 4 ? 4 : 8);
  }
  if (clear.kind != TypeKind::Decimal || clear.scale != 0) return std::nullopt;
  return decimal_type(std::max(clear.size.value_or(0), kDigitsOf64Bits), 0);
}

// A value with no more digits than are kept would be shown whole, so it keeps none.
std::string last_digits(std::string_view value, size_t kept, bool is_text) {
  size_t left = std::ranges::count_if(value, is_digit);
  if (left <= kept) kept = 0;
  std::string masked;
  for (const char c : value) {
    const bool is_shown =
        is_digit(c) ? left-- <= kept : is_text && contains(std::string_view(" -./()+"), c);
    const bool begins_character = (static_cast<unsigned char>(c) & 0xC0) != 0x80;
    if (is_shown || (is_text && begins_character)) masked += is_shown ? c : '*';
  }
  return is_text ? masked : masked.substr(std::min(masked.find_first_not_of('0'), masked.size()));
}

// Empty for a text that is no date.
std::optional<std::string> month_of(std::string_view value) {
  if (value == "infinity" || value == "-infinity") return std::string(value);
  const size_t year = std::min(value.find_first_not_of("0123456789"), value.size());
  if (year < 4 || year > 7 || !begins_like(value.substr(year), "-99-99")) return std::nullopt;
  std::string month(value.substr(0, year + 4));
  month += month.ends_with("-00-") ? "00" : "01";  // MariaDB's zero date stays one
  const std::string_view time = value.substr(month.size());
  if (begins_like(time, " 99:99") || begins_like(time, "T99:99"))
    month.append(1, time.front()).append("00:00:00");
  for (const std::string_view end : {"+00", "+00 BC", "Z", " BC"}) {
    if (time.ends_with(end)) return month.append(end);
  }
  return month;
}

}  // namespace

Mask Mask::parse(std::string_view typed) {
  const size_t colon = typed.find(':');
  const std::string name = replace_all(to_lower(trim(typed.substr(0, colon))), "_", "-");
  const Strings names = rule_names();
  const std::string* found = find_by(names, std::identity(), name);
  if (found == nullptr) {
    throw UsageError(
        "there is no mask '{}'.{} The rules are null, constant:VALUE, hash, email, "
        "last-digits[:N], month, and none.",
        show_value(name), suggestion(name, names));
  }
  Mask mask{static_cast<Rule>(found - names.data())};
  const bool has_argument = colon != std::string_view::npos;
  if (has_argument) mask.argument = typed.substr(colon + 1);
  if (mask.rule == Rule::LastDigits) {
    const auto count = has_argument ? parse_integer(trim(mask.argument)) : 4;
    if (count < 1 || count > 18) throw UsageError("last-digits keeps from 1 to 18 digits");
    mask.argument = std::to_string(count.value());
  } else if (has_argument != (mask.rule == Rule::Constant)) {
    throw UsageError("write that mask as {}{}", name, has_argument ? "" : ":VALUE");
  }
  return mask;
}

std::string Mask::text() const {
  const bool has_argument = rule == Rule::Constant || rule == Rule::LastDigits;
  return rule_names().at(static_cast<size_t>(rule)) + (has_argument ? ":" + argument : "");
}

std::optional<ColumnType> Mask::type_for(const ColumnType& clear) const {
  const TypeKind kind = clear.kind;
  const bool is_text = kind == TypeKind::Text;
  std::optional<ColumnType> type;
  switch (rule) {
    case Rule::Null: return without_domain(clear);
    case Rule::Constant:
      if (kind == TypeKind::Binary) break;
      if (!is_text) return without_domain(clear);
      type = text_type(clear, character_count(argument));
      break;
    case Rule::Hash:
      type = number_type(clear);
      if (is_text || (kind == TypeKind::Other && clear.system().is_common))
        type = text_type(clear, kUuidLength);
      if (kind == TypeKind::Uuid || kind == TypeKind::Binary) type = common_type(kind);
      break;
    case Rule::Email:
      if (is_text) type = text_type(clear, 2 * kMailboxBytes + kMailDomain.size());
      break;
    case Rule::LastDigits: type = is_text ? text_type(clear, 1) : number_type(clear); break;
    case Rule::Month:
      if (kind == TypeKind::Date || kind == TypeKind::DateTime || kind == TypeKind::Instant)
        return without_domain(clear);
      if (is_text) type = text_type(clear, std::string_view("2030-01-01 00:00:00+00").size());
      break;
  }
  if (type) type->origin = clear.origin;
  return type;
}

void set_mask_key(std::string key) { the_key() = std::move(key); }

std::string mask_key_check() {
  const Masker::Digest digest = Masker().digest('k', "");
  return fmt::format("{:02x}{:02x}{:02x}{:02x}", digest[0], digest[1], digest[2], digest[3]);
}

Masker::Digest Masker::digest(char purpose, std::string_view message) {
  const auto bytes = [](const char* text) { return reinterpret_cast<const unsigned char*>(text); };
  bool is_done = true;
  if (!hmac_) {
    const std::string& key = required_key();
    EVP_MAC* hmac = EVP_MAC_fetch(nullptr, "HMAC", nullptr);
    hmac_.reset(EVP_MAC_CTX_new(hmac), EVP_MAC_CTX_free);
    EVP_MAC_free(hmac);
    std::string name = "SHA256";
    const std::array settings{
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, name.data(), 0),
        OSSL_PARAM_construct_end()};
    is_done = EVP_MAC_init(hmac_.get(), bytes(key.data()), key.size(), settings.data()) == 1;
  }
  Digest digest{};
  is_done = is_done && EVP_MAC_init(hmac_.get(), nullptr, 0, nullptr) == 1 &&
            EVP_MAC_update(hmac_.get(), bytes(&purpose), 1) == 1 &&
            EVP_MAC_update(hmac_.get(), bytes(message.data()), message.size()) == 1 &&
            EVP_MAC_final(hmac_.get(), digest.data(), nullptr, digest.size()) == 1;
  if (!is_done) throw Failure("OpenSSL cannot compute HMAC-SHA-256");
  return digest;
}

std::string Masker::hex_digest(char purpose, std::string_view message, size_t bytes) {
  const Digest whole = digest(purpose, message);
  std::string digits;
  append_hex({reinterpret_cast<const char*>(whole.data()), bytes}, digits);
  return digits;
}

// A permutation of the numbers that need just 2, 4 or 8 bytes, so that the result fits any column
// that the number did. It is a Feistel network, repeated until it lands among those again.
uint64_t Masker::shuffle(uint64_t number) {
  constexpr char kRounds = 8;
  const int half = number <= INT16_MAX ? 8 : number <= INT32_MAX ? 16 : 32;
  const uint64_t least = half == 8 ? 0 : uint64_t{1} << (half - 1);
  const uint64_t low_bits = (uint64_t{1} << half) - 1;
  do {
    uint64_t left = number >> half;
    uint64_t right = number & low_bits;
    for (char round = 0; round < kRounds; ++round) {
      const Digest mixed = digest('n', fmt::format("{:d} {:d} {}", half, round, right));
      uint64_t noise = 0;
      for (size_t at = 0; at < 4; ++at) noise = noise << 8 | mixed.at(at);
      left = std::exchange(right, left ^ (noise & low_bits));
    }
    number = left << half | right;
  } while (number < least || number >> (2 * half - 1) != 0);
  return number;
}

std::string Masker::hash(const ColumnType& type, std::string_view value) {
  if (type.kind == TypeKind::Binary) return "\\x" + hex_digest('b', value, kHashBytes);
  if (type.kind == TypeKind::Integer || type.kind == TypeKind::Decimal) {
    if (const auto number = parse_integer(value)) {
      return std::to_string(*number < 0 ? ~static_cast<int64_t>(shuffle(~*number))
                                        : static_cast<int64_t>(shuffle(*number)));
    }
    // Beyond 63 bits, as an unsigned BIGINT can be.
    return std::to_string(std::stoull(hex_digest('w', value, 8), nullptr, 16) | uint64_t{1} << 63);
  }
  std::string digits = hex_digest('t', value, kHashBytes);
  // One engine's UUID is another's text.
  if (value.size() == kUuidLength && begins_like(value, "ffffffff-ffff-ffff-ffff-ffffffffffff")) {
    digits[12] = '4';
    digits[16] = "89ab"[digits[16] % 4];
    for (const size_t at : {20, 16, 12, 8}) digits.insert(at, "-");
  }
  return digits;
}

Field Masker::apply(const Mask& mask, const ColumnType& type, Field value) {
  if (!value || !mask.reads_value()) return value;
  std::string untagged;
  if (const auto tagged = TaggedValue::of(*value))
    value = untagged = tagged->is_number() ? std::string(tagged->payload) : tagged->bytes();
  if (mask.rule == Rule::Hash) return result_ = hash(type, *value);
  if (mask.rule == Rule::Email)
    return result_ = hex_digest('m', *value, kMailboxBytes).append(kMailDomain);
  if (mask.rule == Rule::LastDigits) {
    const bool is_text = type.kind == TypeKind::Text;
    result_ = last_digits(*value, parse_integer(mask.argument).value(), is_text);
    return is_text || !result_.empty() ? Field(result_) : "0";
  }
  const auto month = month_of(*value);
  return month ? Field(result_ = *month) : std::nullopt;
}

}  // namespace synchpoint::apply
