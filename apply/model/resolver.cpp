#include "apply/model/resolver.hpp"

#include "common/base/error.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {

const Strings& resolver_names() {
  static const Strings kNames{"master", "replica", "latest", "merge", "additive", "sql"};
  return kNames;
}

const std::string& Resolver::name() const { return resolver_names().at(static_cast<size_t>(kind)); }

Resolver::Kind resolver_named(std::string_view name) {
  const Strings& names = resolver_names();
  const std::string* found = find_by(names, std::identity(), to_lower(trim(name)));
  if (found != nullptr) return static_cast<Resolver::Kind>(found - names.data());
  throw UsageError(
      "--resolver is one of master, replica, latest, merge, additive:COLUMNS and sql:QUERY.{}",
      suggestion(name, names));
}

Resolver parse_resolver(std::string_view text) {
  using Kind = Resolver::Kind;
  const size_t colon = text.find(':');
  Resolver resolver{resolver_named(text.substr(0, colon))};
  if (colon != std::string_view::npos) resolver.argument = trim(text.substr(colon + 1));
  if (resolver.kind == Kind::Sql && resolver.argument.value_or("").empty())
    throw UsageError("give the query too: --resolver 'sql:SELECT ... FROM master, replica, base'");
  if (resolver.kind == Kind::Additive && resolver.argument.value_or("").empty())
    throw UsageError(
        "name the columns that count, since a price must not add up: --resolver additive:stock");
  if (resolver.argument && resolver.kind != Kind::Sql && resolver.kind != Kind::Additive)
    throw UsageError("--resolver {} takes nothing after its name", resolver.name());
  return resolver;
}

std::string resolver_flag(const Resolver& resolver) {
  return resolver.argument ? resolver.name() + ":" + *resolver.argument : resolver.name();
}

}  // namespace synchpoint::apply
