#include "apply/commands/definition/member_part.hpp"

#include "apply/mapping/bound_member.hpp"
#include "apply/model/facts.hpp"
#include "apply/subscribe/options.hpp"

namespace synchpoint::apply {
namespace {

void describe_name(TargetTypes& engine, const Member& member, Part& part) {
  const TableName& target = member.target;
  if (member.target_prefix &&
      target.table == member.table_name(*member.target_prefix, member.source.table)) {
    part.add("target-prefix", member.target_prefix);
  } else {
    part.add("into", spell(target.table));
  }
  if (target.schema != engine.schema_for(member.mapped_name(member.source.schema), std::nullopt))
    part.add("target-schema", spell(target.schema));
  part.add_switch("lowercase-names", member.lowercase_names);
}

// `chosen` has neither dropped columns, nor before images, nor those of the member's kind.
void describe_groups(const Member& member, Mapping& chosen, Part& part) {
  const auto is_implied = [&member](const MappedColumn& mapped) {
    return mapped.is_key &&
           (is_fact_by_name(mapped) ||
            (mapped.is_plain() && mapped.target_name == member.column_name(*mapped.source_name)));
  };
  Strings groups;
  for (const bool implied : {true, false}) {
    for (const MappedColumn& mapped : chosen) {
      if (mapped.is_key && is_implied(mapped) == implied) groups.push_back(mapped.target_name);
    }
  }
  part.add("group-by", join(groups, ",", spell));
  std::erase_if(chosen, is_implied);
}

// Where the order has no meaning, it is that of the names: another target has another past.
void describe_columns(const Member& member, Mapping& chosen, Part& part) {
  Strings key;
  Strings excluded = map_to(member.excluded_columns, &ExcludedColumn::name);
  excluded.insert(excluded.end(), member.waiting_columns.begin(), member.waiting_columns.end());
  Strings listed = member.listed_columns;
  std::sort(listed.begin(), listed.end());
  part.add("columns", join(listed, ",", spell));
  for (const MappedColumn& mapped : chosen) {
    if (mapped.is_key && member.key_origin != KeyOrigin::Source) key.push_back(mapped.target_name);
    if (mapped.source_name && (mapped.is_plain() || mapped.mask || mapped.is_key))
      std::erase(excluded, *mapped.source_name);
  }
  std::sort(key.begin(), key.end());
  std::sort(excluded.begin(), excluded.end());
  part.add("key", join(key, ",", spell));
  for (const std::string& name : excluded) part.add("exclude-column", spell(name));

  const auto is_lacking = [&chosen](const Fact& fact) {
    return fact.home == Fact::Home::UowColumns && !any_of(chosen, [&fact](auto& mapped) {
             return fact_of(mapped) == &fact && is_fact_by_name(mapped);
           });
  };
  if (member.kind->takes("uow-columns") && !any_of(all_facts(), is_lacking)) {
    part.add_switch("uow-columns", true);
    std::erase_if(chosen, is_fact_by_name);
  }
  Strings masks;
  for (const MappedColumn& mapped : chosen) {
    if (mapped.mask) masks.push_back(spell(mapped.source_name.value()) + "=" + *mapped.mask);
  }
  std::sort(masks.begin(), masks.end());
  for (const std::string& mask : masks) part.add("mask", mask);
  std::erase_if(chosen, [](auto& mapped) { return mapped.is_plain() || mapped.mask; });
  const auto place = [&excluded](const MappedColumn& mapped) {
    const bool is_added = !mapped.source_name || contains(excluded, *mapped.source_name);
    return std::pair(is_added, is_added ? "" : mapped.target_name);
  };
  std::stable_sort(chosen.begin(), chosen.end(),
                   [&place](auto& one, auto& other) { return place(one) < place(other); });
}

}  // namespace

Part describe_member(TargetTypes& engine, const Member& member, const Mapping& mapping) {
  const TargetKind& kind = *member.kind;
  Part part(Part::Kind::Member);
  part.add("table", to_string(member.source));
  describe_name(engine, member, part);
  part.add("as", kind.name());
  part.add_switch("complete", kind.has_complete_flag());
  part.add_switch("condensed", kind.has_condensed_flag());
  part.add_switch("before-images", member.before_images == BeforeImages::All);
  if (kind.takes("resolver")) part.add("resolver", resolver_flag(member.resolver));
  part.add_switch("keys-apart", member.keys_apart == KeysApart::ByUser);
  part.add_switch("refresh-only", member.refresh_only && !kind.ignores_changes());
  part.add_switch("keep-dropped-columns", member.keeps_dropped_columns);
  part.add_switch("exact-text", member.has_exact_text);
  part.add_number("refresh-order", member.refresh_order);
  part.add("order-by", member.layout.order_by);
  part.add("partition-by", member.layout.partition_by);
  part.add("where", member.filter);
  part.add("changes-where", member.change_filter);
  part.add("target-where", member.target_filter);
  Mapping chosen = mapping;
  std::erase_if(chosen, [&member](const MappedColumn& mapped) {
    return mapped.dropped || mapped.before_image || member.kind->is_own_column(mapped);
  });
  (kind.groups_rows() ? describe_groups : describe_columns)(member, chosen, part);
  for (const MappedColumn& mapped : chosen)
    part.add("column", spell(mapped.target_name) + "=" + mapped.expression);
  Strings types;
  for (const MappedColumn& mapped : live_columns(mapping)) {
    if (mapped.type_is_users)
      types.push_back(spell(mapped.target_name) + "=" + mapped.target_type.value());
  }
  std::sort(types.begin(), types.end());
  for (const std::string& type : types) part.add("column-type", type);
  return part;
}

SubscribeRequest member_request(const Part& part, SubscribeRequest base) {
  Arguments::Values values{{"source", {base.source.label()}}, {"as", {part.text("as").value()}}};
  for (const Setting& setting : part.settings()) values[setting.key] = part.all(setting.key);
  const Arguments arguments(std::move(values), part.all("table"));
  if (arguments.has("into") && arguments.has("target-prefix"))
    throw UsageError("give into or target-prefix, not both");
  read_options(arguments, base, true);
  base.tables.selection = arguments.selection();
  base.already_loaded = base.already_loaded && !base.tables.refresh_only;
  base.is_whole = true;
  return base;
}

}  // namespace synchpoint::apply
