// Masks, which keep a column's values from a target. docs/subscribing.md has the rules.
//
// The source's SQL could neither be trusted with the key nor give the same hash on each engine. So
// Apply masks rows as it reads them, and nothing that it does after that sees a clear value.
#pragma once

#include <openssl/types.h>

#include <array>
#include <memory>

#include "common/db/table_shape.hpp"

namespace synchpoint::apply {

struct Mask {
  enum class Rule { Null, Constant, Hash, Email, LastDigits, Month };

  // Throws UsageError.
  static Mask parse(std::string_view typed);
  std::string text() const;

  // These rules also keep different values different.
  bool is_keyed() const { return rule == Rule::Hash || rule == Rule::Email; }
  bool reads_value() const { return rule != Rule::Null && rule != Rule::Constant; }
  // The type of the masked values, as which the clear ones can be read whole. Empty if the rule is
  // not for such a column.
  std::optional<ColumnType> type_for(const ColumnType& clear) const;

  Rule rule = Rule::Null;
  std::string argument;
};

// The program has one key. Call this before it starts a thread.
void set_mask_key(std::string key);
// A value that tells it from other keys, and nothing else of it. Throws UsageError without one.
std::string mask_key_check();

// Masks values in the common form. For one thread.
class Masker {
 public:
  // `type` is that of the result.
  Field apply(const Mask& mask, const ColumnType& type, Field value);

  using Digest = std::array<unsigned char, 32>;
  // Under the key. Equal messages give unrelated digests for different purposes.
  Digest digest(char purpose, std::string_view message);

 private:
  std::string hex_digest(char purpose, std::string_view message, size_t bytes);
  std::string hash(const ColumnType& type, std::string_view value);
  uint64_t shuffle(uint64_t number);

  std::shared_ptr<EVP_MAC_CTX> hmac_;
  std::string result_;
};

}  // namespace synchpoint::apply
