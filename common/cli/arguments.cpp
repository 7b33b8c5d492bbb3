#include "common/cli/arguments.hpp"

#include <cstdlib>
#include <limits>

#include "common/base/error.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint {

void Arguments::add_settings(std::map<std::string, std::string> settings) {
  // The password of the file's address is not for another server to see.
  for (const std::string side : {"source", "target", "distribution", "control"}) {
    if (!has(side) || !settings.contains(side)) continue;
    const Address given(required(side));
    const Address filed(settings[side]);
    if (given.label() != filed.label()) settings.erase(side + "-password");
    // Nor does another source have its distribution database.
    if (side == "source" && given.database() != filed.database() && !has("distribution"))
      std::erase_if(settings, [](auto& entry) { return entry.first.starts_with("distribution"); });
  }
  for (const auto& [key, value] : settings) {
    if (values_.try_emplace(key, Strings{value}).second) from_file_.push_back(key);
  }
}

Strings Arguments::all(const std::string& flag) const {
  const auto found = values_.find(flag);
  return found == values_.end() ? Strings() : found->second;
}

std::optional<std::string> Arguments::optional(const std::string& flag) const {
  const Strings values = all(flag);
  if (values.empty()) return std::nullopt;
  return values.front();
}

std::string Arguments::required(const std::string& flag) const {
  auto value = optional(flag);
  if (!value) throw UsageError("--{} is required", flag);
  return *value;
}

std::optional<int64_t> Arguments::number(const std::string& flag, int64_t least) const {
  const auto text = optional(flag);
  if (!text) return std::nullopt;
  const auto value = parse_integer(*text);
  if (!value || *value < least || *value > std::numeric_limits<int32_t>::max()) {
    throw UsageError("--{} takes a whole number from {}, not '{}'", flag, least, *text);
  }
  return value;
}

std::optional<Address> Arguments::optional_address(const std::string& side) const {
  std::optional<std::string> text = optional(side);
  if (!text) {
    const char* variable = secure_getenv(("SYNCHPOINT_" + to_upper(side)).c_str());
    if (variable != nullptr && *variable != '\0') text = variable;
  }
  if (!text && has(side + "-password"))
    throw UsageError("the --config file has a {0}-password, so it needs the {0} too", side);
  if (!text && side == "source" && has("distribution"))
    throw UsageError("a distribution database is that of a source, so give --source too");
  if (!text) return std::nullopt;
  Address address(*text, optional(side + "-password"));
  if (const auto distribution = side == "source" ? optional_address("distribution") : std::nullopt)
    address.set_distribution(&*distribution);
  if (side == "target" && address.scheme() == Address::Scheme::Clickhouse) {
    // The source's address may have the password of the control tables.
    if (const auto control = optional_address("control")) {
      address.set_control(*control);
    } else if (const auto source = optional_address("source")) {
      address.set_control(control_beside(*source));
    }
  } else if (side == "target" && has("control") && !contains(from_file_, "control")) {
    throw UsageError("{} keeps its own control tables. Leave out --control.", address.label());
  }
  if (!has(side) || contains(from_file_, side)) address.mark_ambient();
  return address;
}

Address Arguments::address(const std::string& side) const {
  auto found = optional_address(side);
  if (!found) throw UsageError("give --{} URL, or set SYNCHPOINT_{}", side, to_upper(side));
  return *found;
}

TableSelection Arguments::selection() const {
  TableSelection chosen{tables_, has("all"), all("match"), all("exclude"), has("fixed-list")};
  if (chosen.all && !(chosen.tables.empty() && chosen.match.empty())) {
    throw UsageError("--all cannot be combined with table names or --match");
  }
  if (chosen.is_fixed && chosen.patterns().empty())
    throw UsageError("--fixed-list needs --all or --match");
  const auto source = optional_address("source");
  if (!source || source->scheme() != Address::Scheme::Mariadb) return chosen;
  return without_database(chosen, parse_server_url(*source).database);
}

TableSelection Arguments::required_selection() const {
  TableSelection chosen = selection();
  if (chosen.empty()) throw UsageError("name the tables, or give --all or --match PATTERN");
  return chosen;
}

}  // namespace synchpoint
