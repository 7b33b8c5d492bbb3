#pragma once

#include <optional>
#include <string>
#include <string_view>
#include "common/base/text.hpp"

namespace synchpoint::apply {

// What decides a conflict in a replica's table. docs/replicas.md describes each.
struct Resolver {
  enum class Kind { Master, Replica, Latest, Merge, Additive, Sql };

  Kind kind = Kind::Master;
  std::optional<std::string> argument;  // the additive columns, or the query

  // As flags and control tables spell it.
  const std::string& name() const;
};

const Strings& resolver_names();
// Throws UsageError for a name that is not known.
Resolver::Kind resolver_named(std::string_view name);
// From "merge", "additive:a,b" or "sql:SELECT ...", and back. Throws UsageError.
Resolver parse_resolver(std::string_view text);
std::string resolver_flag(const Resolver& resolver);

}  // namespace synchpoint::apply
