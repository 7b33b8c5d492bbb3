// The keys that each section of a definition file takes.
#pragma once

#include "apply/commands/definition/file.hpp"
#include "apply/subscribe/options.hpp"

namespace synchpoint::apply {

// The format that this release writes. A later one may add keys, but must read these as they are.
constexpr int64_t kFileFormat = 1;

struct Key {
  using Type = Option::Type;
  enum class Use { Optional, Required, Repeated };

  std::string name;
  Type type;
  std::optional<std::string> usual;
  Use use = Use::Optional;
  const char* column = nullptr;  // of ibmsnap_subs_set, if that holds just this value
};

// In the order of Part::Kind.
inline Strings section_names() { return {"set", "member", "rule", "statement"}; }
// In the order in which they are written.
const std::vector<Key>& keys_of(Part::Kind kind);

// The value in its one spelling. Throws UsageError if the key cannot have it.
std::string read_value(const Key& key, const Setting& setting);

}  // namespace synchpoint::apply
