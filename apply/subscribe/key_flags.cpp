#include "apply/subscribe/key_flags.hpp"

#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/model/facts.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

MappedColumn& column_named(const TypedName& typed, std::string_view flag, Mapping& mapping) {
  const Strings names = map_to(live_columns(mapping), &MappedColumn::target_name);
  const std::string* name = resolve_name(typed, names);
  if (name == nullptr) {
    throw UsageError("--{} names {}, which is no column of the target.{}", flag, typed.text,
                     suggestion(typed.text, map_to(names, spell)));
  }
  return *find_by(mapping, &MappedColumn::target_name, *name);
}

bool includes(const Strings& all, const Strings& some) {
  return !any_of(some, [&all](const std::string& name) { return !contains(all, name); });
}

KeyOrigin origin_of_key(Source& source, const MemberPlan& plan) {
  Strings standing_for;
  Strings plain;
  for (const MappedColumn& mapped : plan.mapping) {
    if (mapped.is_key) standing_for.push_back(mapped.source_name.value_or(""));
    if (mapped.is_key && mapped.is_plain()) plain.push_back(*mapped.source_name);
  }
  const Strings own = plan.registration.key();
  if (includes(standing_for, own) && standing_for.size() == own.size()) return KeyOrigin::Source;
  const auto table = source.engine->describe(plan.registration.source);
  const bool is_enforced =
      table && !plan.registration.ccd && any_of(table->unique_keys, [&plain](const UniqueKey& key) {
        return !key.deferrable && includes(plain, key.columns);
      });
  return is_enforced || (!own.empty() && includes(plain, own)) ? KeyOrigin::User
                                                               : KeyOrigin::Assumed;
}

}  // namespace

void choose_key(Source& source, const std::string& typed, MemberPlan& plan) {
  Member& member = plan.member;
  if (!member.kind->takes("key"))
    throw UsageError("an aggregate has no key. --group-by names its groups.");
  for (MappedColumn& mapped : plan.mapping) mapped.is_key = false;
  for (const TypedName& name : parse_names(typed, ',')) {
    MappedColumn& mapped = column_named(name, "key", plan.mapping);
    if (fact_of(mapped) != nullptr || mapped.before_image)
      throw UsageError("--key cannot have {}, which differs with each change", mapped.target_name);
    mapped.is_key = true;
  }
  const KeyOrigin origin = origin_of_key(source, plan);
  if (std::exchange(member.key_origin, origin) != origin) plan.refiltered = true;
  if (origin != KeyOrigin::Source && plan.registration.deferrable_key) {
    throw UsageError(
        "the key of {} is deferrable, so its rows are found by all their values, and --key cannot "
        "be used",
        to_string(member.source));
  }
  if (origin != KeyOrigin::Assumed || member.kind->appends()) return;
  plan.warnings.push_back(
      fmt::format("nothing in {} keeps ({}) unique. Two rows with one key will {}",
                  to_string(member.source), typed,
                  member.refresh_replaces_rows()
                      ? "stop the set, and changes are replayed one by one to see that."
                      : "be taken for one."));
}

void choose_groups(const std::string& typed, MemberPlan& plan) {
  Mapping& mapping = plan.mapping;
  if (!plan.member.kind->takes("group-by"))
    throw UsageError("--group-by is for --as base-aggregate and --as change-aggregate");
  if (contains(typed, '(') && !contains(typed, '"')) {
    throw UsageError(
        "--group-by takes names. Give an expression one with --column 'NAME=EXPRESSION'.");
  }
  Mapping offered = default_mapping(plan.member, plan.registration);
  for (const Fact& fact : all_facts()) {
    if (plan.registration.is_captured())
      offered.push_back({.target_name = fact.name, .expression = fact.name, .type = fact.type});
  }
  offered.insert(offered.begin(), mapping.begin(), mapping.end());
  for (MappedColumn& mapped : mapping) mapped.is_key = false;
  auto place = mapping.begin();
  for (const TypedName& name : parse_names(typed, ',')) {
    const MappedColumn& chosen = column_named(name, "group-by", offered);
    if (find_by(mapping, &MappedColumn::target_name, chosen.target_name) == nullptr)
      place = mapping.insert(place, chosen) + 1;
    find_by(mapping, &MappedColumn::target_name, chosen.target_name)->is_key = true;
  }
}

void add_share_to_key(const TableShape* table, MemberPlan& plan) {
  Member& member = plan.member;
  Strings key;
  for (const MappedColumn& mapped : plan.mapping) {
    if (mapped.is_key) key.push_back(mapped.target_name);
  }
  if (!member.target_filter || member.kind->appends() || key.empty()) return;
  // The key of a table that Apply created for this member is Apply's to change.
  if (table != nullptr && !member.created_target &&
      any_of(table->unique_keys,
             [&key](const UniqueKey& unique) { return includes(key, unique.columns); }))
    return;
  for (MappedColumn& mapped : plan.mapping) {
    const bool is_constant = mapped.comparable && !mapped.dropped &&
                             reads_of(mapped.expression, plan.registration).no_value();
    if (!is_constant || !mentions(*member.target_filter, mapped.target_name)) continue;
    mapped.is_key = true;
    // The source's own key would leave it out again.
    if (mapped.source_name && member.key_origin == KeyOrigin::Source)
      member.key_origin = KeyOrigin::User;
  }
}

}  // namespace synchpoint::apply
