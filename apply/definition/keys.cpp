#include "apply/definition/keys.hpp"

#include <array>
#include <limits>

#include "apply/define/column_flags.hpp"
#include "apply/define/commands.hpp"

namespace synchpoint::apply {
namespace {

using Type = Key::Type;
using Use = Key::Use;

Key switch_key(const char* name) { return {name, Type::Switch, "no"}; }

std::vector<Key> set_keys() {
  return {{"name", Type::Label},
          {"qualifier", Type::Label, kDefaultQualifier},
          {"source", Type::Address},
          {"activate", Type::Switch, "yes"},
          {"every", Type::Count, "0"},
          {"on-event", Type::Label},
          {"commit-count", Type::PositiveCount},
          {"max-synch-minutes", Type::PositiveCount},
          {"recopy-seconds", Type::PositiveCount, "60"},
          {"validate-minutes", Type::PositiveCount},
          switch_key("auto-repair"),
          {"expiry-minutes", Type::PositiveCount},
          switch_key("allow-expiry"),
          switch_key("coerce-values")};
}

// Those that a member and a rule both have stand between the others.
std::vector<Key> table_keys(std::vector<Key> keys, const std::vector<Key>& last) {
  keys.insert(keys.end(), {{"target-schema", Type::Names},
                           {"target-prefix", Type::Text},
                           switch_key("lowercase-names"),
                           {"as", Type::TargetKind, "copy"},
                           switch_key("complete"),
                           switch_key("condensed"),
                           switch_key("uow-columns"),
                           switch_key("before-images"),
                           {"resolver", Type::Resolver, "master"},
                           switch_key("refresh-only"),
                           {"refresh-order", Type::Integer},
                           {"where", Type::Sql},
                           {"changes-where", Type::Sql}});
  keys.insert(keys.end(), last.begin(), last.end());
  return keys;
}

std::string read_switch(const Key& key, const std::string& value) {
  const std::string word = to_lower(trim(value));
  if (contains(Strings{"yes", "y", "true", "on", "1"}, word)) return "yes";
  if (contains(Strings{"no", "n", "false", "off", "0"}, word)) return "no";
  throw UsageError("{} is yes or no", key.name);
}

std::string read_number(const Key& key, const std::string& value, int64_t least) {
  const auto number = parse_integer(trim(value));
  if (number && *number >= least && *number <= std::numeric_limits<int32_t>::max())
    return std::to_string(*number);
  throw UsageError("{} takes a whole number{}, not '{}'", key.name,
                   least < 0 ? "" : fmt::format(" from {}", least), show_value(value));
}

std::string read_word(const Key& key, const std::string& value, const Strings& words) {
  std::string word = replace_all(to_lower(trim(value)), "_", "-");
  if (contains(words, word)) return word;
  throw UsageError("{} is one of {}.{}", key.name, join(words, ", "), suggestion(word, words));
}

std::string read_address(const std::string& value) {
  const Address address(value);
  if (!address.holds_password()) return address.label();
  throw UsageError(
      "a definition holds no password. Put that in ~/.pgpass or ~/.my.cnf, or with the source in "
      "a --config file.");
}

// Double quotes around one name are SQL's own, and keep its letter case.
std::string read_names(const Key& key, const Setting& setting) {
  const bool is_one_name =
      setting.quote == '"' && setting.value.find_first_of(".,") == std::string::npos;
  std::string names = is_one_name ? spell(setting.value) : setting.value;
  parse_names(names, key.name == "key" || key.name == "group-by" ? ',' : '.');
  return names;
}

void require_one_reading(const Key& key, const Setting& setting) {
  const bool is_sql = key.type == Type::Sql || key.type == Type::Column ||
                      (key.type == Type::Resolver && to_lower(setting.value).starts_with("sql"));
  if (trim(setting.value).empty())
    throw UsageError("{} needs a value. For the default, take the line out.", key.name);
  if (setting.has_open_quote && !is_sql && key.type != Type::Names && key.type != Type::Pattern)
    throw UsageError("the quotes around the value do not match");
  if ((setting.close_comment != '\0' && is_sql) ||
      (setting.close_comment == ';' && to_lower(setting.value).starts_with("odbc:"))) {
    throw UsageError(
        "the {} may be part of the value, or begin a comment. Put the value in quotes, or two "
        "blanks before the comment.",
        setting.close_comment);
  }
}

}  // namespace

const std::vector<Key>& keys_of(Part::Kind kind) {
  static const std::array<std::vector<Key>, 4> kKeys{
      set_keys(),
      table_keys({{"table", Type::Names, {}, Use::Required}, {"into", Type::Names}},
                 {{"target-where", Type::Sql},
                  {"key", Type::Names},
                  {"group-by", Type::Names},
                  {"exclude-column", Type::Names, {}, Use::Repeated},
                  {"column", Type::Column, {}, Use::Repeated}}),
      table_keys({{"match", Type::Pattern, {}, Use::Required},
                  {"exclude", Type::Pattern, {}, Use::Repeated}},
                 {}),
      std::vector<Key>{{"when", Type::Moment, {}, Use::Required},
                       {"number", Type::Integer},
                       {"accept-sqlstates", Type::Text},
                       {"sql", Type::Sql, {}, Use::Required}}};
  return kKeys.at(static_cast<size_t>(kind));
}

std::string read_value(const Key& key, const Setting& setting) {
  require_one_reading(key, setting);
  const std::string& value = setting.value;
  switch (key.type) {
    case Type::Address: return read_address(value);
    case Type::Names: return read_names(key, setting);
    case Type::Resolver: return resolver_flag(parse_resolver(value));
    case Type::Switch: return read_switch(key, value);
    case Type::Count: return read_number(key, value, 0);
    case Type::PositiveCount: return read_number(key, value, 1);
    case Type::Integer: return read_number(key, value, std::numeric_limits<int32_t>::min());
    case Type::TargetKind: return read_word(key, value, structure_names());
    case Type::Moment: return read_word(key, value, moment_names());
    case Type::Label: require_valid_label(value); break;
    case Type::Pattern: matches_pattern({}, value); break;
    case Type::Column: parse_column_flag(value); break;
    case Type::Text:
    case Type::Sql: break;
  }
  return value;
}

}  // namespace synchpoint::apply
