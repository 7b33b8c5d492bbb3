#include "apply/commands/definition/keys.hpp"

#include <array>
#include <limits>

#include "apply/commands/sets/commands.hpp"
#include "apply/subscribe/column_flags.hpp"
#include "apply/subscribe/mask_flags.hpp"

namespace synchpoint::apply {
namespace {

using Type = Key::Type;
using Use = Key::Use;

Key key_of(const Option& option, const char* column = nullptr) {
  return {option.name(), option.type, option.type == Type::Switch ? "no" : option.usual,
          option.flag.repeatable ? Use::Repeated : Use::Optional, column};
}

// A setting without a `subscribe` flag, kept in `column` of ibmsnap_subs_set.
Key column_key(const char* name, Type type, const char* column,
               std::optional<std::string> usual = {}) {
  return {name, type, std::move(usual), Use::Optional, column};
}

std::vector<Key> set_keys() {
  return {{"name", Type::Label},
          key_of(option_named("qualifier")),
          {"source", Type::Address},
          {"distribution", Type::Address},
          {"activate", Type::Switch, "yes"},
          key_of(option_named("every")),
          key_of(option_named("on-event")),
          column_key("commit-count", Type::PositiveCount, "commit_count"),
          column_key("max-synch-minutes", Type::PositiveCount, "max_synch_minutes"),
          column_key("recopy-seconds", Type::PositiveCount, "recopy_seconds", "60"),
          column_key("validate-minutes", Type::PositiveCount, "validate_minutes"),
          column_key("auto-repair", Type::Switch, "auto_repair", "no"),
          column_key("expiry-minutes", Type::PositiveCount, "expiry_minutes"),
          key_of(option_named("allow-expiry"), "allow_expiry"),
          key_of(option_named("coerce-values"), "coerce_values"),
          key_of(option_named("fire-triggers"), "fire_triggers"),
          key_of(option_named("whole-schema"), "whole_schema")};
}

std::vector<Key> with_options(std::vector<Key> keys, bool (Option::*belongs)() const) {
  for (const Option& option : all_options()) {
    if ((option.*belongs)()) keys.push_back(key_of(option));
  }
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
                      key.type == Type::ColumnType || key.type == Type::Mask ||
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
      set_keys(), with_options({{"table", Type::Names, {}, Use::Required}}, &Option::is_of_members),
      with_options({{"match", Type::Pattern, {}, Use::Required},
                    {"exclude", Type::Pattern, {}, Use::Repeated}},
                   &Option::is_of_rules),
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
    case Type::TargetKind: return read_word(key, value, kind_names());
    case Type::Moment: return read_word(key, value, moment_names());
    case Type::Label: require_valid_label(value); break;
    case Type::Pattern: matches_pattern({}, value); break;
    case Type::Column: parse_column_flag(value); break;
    case Type::ColumnType: parse_column_type_flag(value); break;
    case Type::Mask: static_cast<void>(MaskFlag(value)); break;
    case Type::Text:
    case Type::Sql: break;
  }
  return value;
}

}  // namespace synchpoint::apply
