// The options of a subscription. Each is declared once, in options.cpp. From that list follow the
// flags of `subscribe`, the keys of a definition file, and what a rule stores.
#pragma once

#include <variant>
#include "apply/subscribe/request.hpp"
#include "common/cli/program.hpp"

namespace synchpoint::apply {

struct Option {
  enum class Type {
    Text,
    Label,  // of a set, a qualifier or an event
    Address,
    Names,  // of tables or columns, as SQL spells them
    Pattern,
    Sql,
    Column,
    ColumnType,
    Mask,
    Resolver,
    Switch,
    Count,  // from 0
    PositiveCount,
    Integer,
    TargetKind,
    Moment,
  };

  enum class Scope {
    Command,  // it says what to do just now, and is not stored
    Set,
    Member,       // it is about one table, so with it `subscribe` makes no rule
    Rule,         // a rule has it too, and keeps it if `subscribe` is repeated without it
    RuleAsGiven,  // a rule has it too, but only if the last `subscribe` gave it
  };

  using Field = std::variant<bool*, std::string*, std::optional<std::string>*,
                             std::optional<int64_t>*, Strings*>;

  Flag flag;
  Type type;
  Scope scope;
  Field (*field)(SubscribeRequest&);
  std::optional<std::string> usual;  // the default, as a definition file spells it

  const std::string& name() const { return flag.name; }
  bool is_of_rules() const { return scope == Scope::Rule || scope == Scope::RuleAsGiven; }
  bool is_of_members() const { return scope == Scope::Member || is_of_rules(); }
  bool is_given(SubscribeRequest& request) const;
};

// In the order of a definition file.
const std::vector<Option>& all_options();
const Option& option_named(std::string_view name);

// From flags, or the like keys of a definition file, into the request; with `only_members` those of
// a member alone. Throws UsageError.
void read_options(const Arguments& arguments, SubscribeRequest& request, bool only_members = false);

// Finds the kind of target that the options name, and gives them their one spelling. Throws
// UsageError.
void choose_kind(KindRequest& kind);

}  // namespace synchpoint::apply
