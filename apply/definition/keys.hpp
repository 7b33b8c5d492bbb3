// The keys that each section of a definition file takes.
#pragma once

#include "apply/definition/file.hpp"

namespace synchpoint::apply {

// The format that this release writes. A later one may add keys, but must read these as they are.
constexpr int64_t kFileFormat = 1;

struct Key {
  enum class Type {
    Text,
    Label,  // of a set, a qualifier or an event
    Address,
    Names,  // of tables or columns, as SQL spells them
    Pattern,
    Sql,
    Column,
    Resolver,
    Switch,
    Count,  // from 0
    PositiveCount,
    Integer,
    TargetKind,
    Moment,
  };
  enum class Use { Optional, Required, Repeated };

  std::string name;
  Type type;
  std::optional<std::string> usual;
  Use use = Use::Optional;
};

// In the order of Part::Kind.
inline Strings section_names() { return {"set", "member", "rule", "statement"}; }
// In the order in which they are written.
const std::vector<Key>& keys_of(Part::Kind kind);

// The value in its one spelling. Throws UsageError if the key cannot have it.
std::string read_value(const Key& key, const Setting& setting);

}  // namespace synchpoint::apply
