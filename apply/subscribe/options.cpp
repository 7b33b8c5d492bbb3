#include "apply/subscribe/options.hpp"

#include <limits>

namespace synchpoint::apply {
namespace {

// The field at the end of a path of members.
template <auto... Path>
Option::Field field(SubscribeRequest& request) {
  return &(request.*....*Path);
}

struct ArgumentReader {
  const Arguments& arguments;
  const Option& option;

  void operator()(bool* is_on) const { *is_on = arguments.has(option.name()); }
  void operator()(std::string* text) const {
    *text = arguments.optional(option.name()).value_or("");
  }
  void operator()(std::optional<std::string>* text) const {
    *text = arguments.optional(option.name());
  }
  void operator()(Strings* texts) const { *texts = arguments.all(option.name()); }
  void operator()(std::optional<int64_t>* number) const {
    *number = arguments.number(option.name(), option.type == Option::Type::Count
                                                  ? 0
                                                  : std::numeric_limits<int64_t>::min());
  }
};

using Type = Option::Type;
using Scope = Option::Scope;
using Request = SubscribeRequest;

// For the set, and for its targets' names and kinds.
std::vector<Option> target_options() {
  // clang-format off
  return {
      {{"qualifier", "NAME", "which Apply runs the set (default)"},
       Type::Label, Scope::Set, field<&Request::qualifier>, kDefaultQualifier},
      {{"every", "MINUTES", "run the set at this interval; 0 for continuously"},
       Type::Count, Scope::Set, field<&Request::sleep_minutes>, "0"},
      {{"on-event", "NAME", "run it when ibmsnap_subs_event has such a row"},
       Type::Label, Scope::Set, field<&Request::event_name>},
      {{"allow-expiry", "", "let retention_limit prune changes that the set's histories lack"},
       Type::Switch, Scope::Set, field<&Request::allow_expiry>},
      {{"coerce-values", "", "map the zero dates and zero bytes that PostgreSQL cannot hold"},
       Type::Switch, Scope::Set, field<&Request::coerce_values>},
      {{"fire-triggers", "", "let the target tables' own triggers fire for replicated rows"},
       Type::Switch, Scope::Set, field<&Request::fire_triggers>},
      {{"whole-schema", "", "give the target the source's indexes, constraints and the rest, and follow them"},
       Type::Switch, Scope::Set, field<&Request::whole_schema>},
      {{"into", "NAME", "the target table's name"},
       Type::Names, Scope::Member, field<&Request::into>},
      {{"target-schema", "NAME", "put the target tables in this schema"},
       Type::Names, Scope::RuleAsGiven, field<&Request::target_schema>},
      {{"target-prefix", "TEXT", "begin the target tables' names with this"},
       Type::Text, Scope::RuleAsGiven, field<&Request::target_prefix>},
      {{"lowercase-names", "", "give tables and columns lower-case names"},
       Type::Switch, Scope::RuleAsGiven, field<&Request::lowercase_names>},
      {{"as", "KIND",
        "copy (the default), point-in-time, ccd, base-aggregate, change-aggregate or replica"},
       Type::TargetKind, Scope::Rule, field<&Request::kind, &KindRequest::as>, "copy"},
      {{"complete", "", "with --as ccd: begin with the source's rows"},
       Type::Switch, Scope::Rule, field<&Request::kind, &KindRequest::complete>},
      {{"condensed", "", "with --as ccd: keep only the latest change to each key"},
       Type::Switch, Scope::Rule, field<&Request::kind, &KindRequest::condensed>},
      {{"uow-columns", "", "with --as ccd: add each transaction's id and actor"},
       Type::Switch, Scope::Rule, field<&Request::kind, &KindRequest::uow_columns>},
      {{"before-images", "", "with --as ccd: add the values from before each update"},
       Type::Switch, Scope::Rule, field<&Request::kind, &KindRequest::before_images>},
      {{"resolver", "RULE",
        "for a replica's conflicts: master (the default), replica, latest, merge, "
        "additive:A,B or sql:QUERY"},
       Type::Resolver, Scope::Rule, field<&Request::kind, &KindRequest::resolver>, "master"},
      {{"keys-apart", "", "you keep a replica's generated keys from colliding"},
       Type::Switch, Scope::Rule, field<&Request::kind, &KindRequest::keys_apart>},
      {{"refresh-only", "", "copy tables or views whole each time, without Capture"},
       Type::Switch, Scope::RuleAsGiven, field<&Request::tables, &TableRequest::refresh_only>},
      {{"refresh-order", "N", "refresh them before those with a higher number, or none"},
       Type::Integer, Scope::Rule, field<&Request::refresh_order>}};
  // clang-format on
}

// For their rows and columns, and for how they are loaded.
std::vector<Option> content_options() {
  // clang-format off
  return {
      {{"where", "PREDICATE", "only the rows that meet it, in the source's SQL"},
       Type::Sql, Scope::Rule, field<&Request::tables, &TableRequest::filter>},
      {{"changes-where", "PREDICATE", "only the changes that meet it, in the source's SQL"},
       Type::Sql, Scope::Rule, field<&Request::kind, &KindRequest::change_filter>},
      {{"target-where", "PREDICATE", "the rows of a shared table that are this source's"},
       Type::Sql, Scope::Member, field<&Request::kind, &KindRequest::target_filter>},
      {{"key", "A,B", "find the target's rows by these columns"},
       Type::Names, Scope::Member, field<&Request::kind, &KindRequest::key>},
      {{"group-by", "A,B", "the columns by which an aggregate groups"},
       Type::Names, Scope::Member, field<&Request::kind, &KindRequest::group_by>},
      {{"columns", "A,B", "only these columns of the source's table, now and later"},
       Type::Names, Scope::Member, field<&Request::tables, &TableRequest::listed_columns>},
      {{"exclude-column", "TABLE.COLUMN", "leave a column out", true},
       Type::Names, Scope::Member, field<&Request::tables, &TableRequest::excluded_columns>},
      {{"column", "NAME=EXPRESSION", "add or replace a column, in the source's SQL", true},
       Type::Column, Scope::Member, field<&Request::tables, &TableRequest::columns>},
      {{"mask", "TABLE.COLUMN=RULE",
        "hide its values by null, constant:VALUE, hash, email, last-digits[:N] or month, or show them by none; * and ? match many", true},
       Type::Mask, Scope::Member, field<&Request::tables, &TableRequest::masks>},
      {{"column-type", "TABLE.COLUMN=TYPE", "a target column's type, in the target's SQL", true},
       Type::ColumnType, Scope::Member, field<&Request::tables, &TableRequest::column_types>},
      {{"order-by", "A,B", "at ClickHouse, sort the rows by these before the key"},
       Type::Sql, Scope::Member, field<&Request::layout, &TableLayout::order_by>},
      {{"partition-by", "EXPRESSION", "at ClickHouse, partition the rows by it"},
       Type::Sql, Scope::Member, field<&Request::layout, &TableLayout::partition_by>},
      {{"exact-text", "", "let letter case count at the target, where the source ignores it"},
       Type::Switch, Scope::Rule, field<&Request::exact_text>},
      {{"keep-dropped-columns", "", "let a copy keep the values of columns that are dropped or excluded"},
       Type::Switch, Scope::Rule, field<&Request::keep_dropped_columns>},
      {{"replace", "", "replace the rows that existing target tables hold"},
       Type::Switch, Scope::Command, field<&Request::replace>},
      {{"already-loaded", "", "keep those rows, and apply only changes"},
       Type::Switch, Scope::Command, field<&Request::already_loaded>},
      {{"await-load", "", "keep the changes while you dump and load the tables"},
       Type::Switch, Scope::Command, field<&Request::await_load>},
      {{"as-of", "SNAPSHOT", "with --already-loaded: what that dump saw"},
       Type::Text, Scope::Command, field<&Request::as_of>},
  };
  // clang-format on
}

}  // namespace

const std::vector<Option>& all_options() {
  static const std::vector<Option> kOptions = [] {
    std::vector<Option> all = target_options();
    for (Option& option : content_options()) all.push_back(std::move(option));
    return all;
  }();
  return kOptions;
}

const Option& option_named(std::string_view name) {
  return *find_by(all_options(), &Option::name, name);
}

bool Option::is_given(SubscribeRequest& request) const {
  return std::visit([]<typename Value>(const Value* value) { return *value != Value(); },
                    field(request));
}

void read_options(const Arguments& arguments, SubscribeRequest& request, bool only_members) {
  for (const Option& option : all_options()) {
    if (!only_members || option.is_of_members())
      std::visit(ArgumentReader{arguments, option}, option.field(request));
  }
  choose_kind(request.kind);
  const TargetKind& kind = request.kind.chosen != nullptr ? *request.kind.chosen : plain_copy();
  for (const char* flag : {"complete", "condensed"}) {
    if (arguments.has(flag) && !kind.takes(flag)) throw UsageError("--{} needs --as ccd", flag);
  }
  if (kind.groups_rows() &&
      (!request.tables.excluded_columns.empty() || request.tables.listed_columns)) {
    throw UsageError(
        "an aggregate has only the columns of --group-by and --column, so there is none to "
        "exclude");
  }
  request.tables.refresh_only = request.tables.refresh_only || kind.ignores_changes();
}

void choose_kind(KindRequest& kind) {
  if (kind.resolver) kind.resolver = resolver_flag(parse_resolver(*kind.resolver));
  kind.chosen = kind.as ? kind_named(*kind.as, kind.condensed, kind.complete) : nullptr;
  if (kind.chosen != nullptr) {
    kind.as = kind.chosen->name();
  } else if (kind.as) {
    throw UsageError("--as takes the kind of target: {}.{}", join(kind_names(), ", "),
                     suggestion(*kind.as, kind_names()));
  }
}

}  // namespace synchpoint::apply
