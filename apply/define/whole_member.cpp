#include "apply/define/whole_member.hpp"

#include "apply/define/column_flags.hpp"
#include "apply/member/facts.hpp"
#include "apply/member/mapping.hpp"

namespace synchpoint::apply {
namespace {

void restore_key(MemberPlan& plan) {
  const Strings key = plan.registration.key();
  const bool has_key = !plan.member.form.is_aggregate();
  if (has_key) plan.member.key_origin = KeyOrigin::Source;
  for (MappedColumn& mapped : plan.mapping) {
    const RegisteredColumn* column = plan.registration.live_column(mapped.column_id.value_or(0));
    mapped.is_key =
        has_key && !mapped.dropped && !mapped.before_image && mapped.source_name &&
        (contains(key, *mapped.source_name) ||
         (plan.registration.is_captured() && column != nullptr && column->key_position > 0));
  }
}

// Whether --column, or --uow-columns, gives the column again.
bool is_repeated(const SubscribeRequest& request, const Mapping& mapping,
                 const MappedColumn& mapped) {
  if (request.kind.uow_columns && is_fact_by_name(mapped)) return true;
  const Strings names = map_to(mapping, &MappedColumn::target_name);
  return any_of(request.tables.columns, [&](const std::string& typed) {
    const std::string* name = resolve_name(parse_column_flag(typed).first, names);
    return name != nullptr && *name == mapped.target_name;
  });
}

void restore_columns(const SubscribeRequest& request, MemberPlan& plan) {
  const Member& member = plan.member;
  const bool is_aggregate = member.form.is_aggregate();
  Mapping restored;
  for (const MappedColumn& mapped : plan.mapping) {
    if (mapped.dropped || mapped.before_image || (mapped.is_plain() && !is_aggregate) ||
        is_own_to_kind(member, mapped) || is_repeated(request, plan.mapping, mapped)) {
      restored.push_back(mapped);
    } else if (const RegisteredColumn* column =
                   live_column_named(plan.registration, mapped.source_name.value_or(""));
               column != nullptr && !is_aggregate) {
      restored.emplace_back(plain_mapping(member, *column)).target_name = mapped.target_name;
    }
  }
  plan.mapping = std::move(restored);
}

// The request then leaves out those that it names. One that the source lacks for now is no column
// that a flag could name, so its exclusion stays.
void restore_excluded(MemberPlan& plan) {
  std::erase_if(plan.member.excluded_columns, [&plan](const ExcludedColumn& excluded) {
    const RegisteredColumn* column = live_column_named(plan.registration, excluded.name);
    if (column == nullptr) return false;
    const MappedColumn plain = plain_mapping(plan.member, *column);
    std::erase_if(plan.mapping, [&plain](const MappedColumn& mapped) {
      return mapped.dropped && mapped.target_name == plain.target_name;
    });
    if (column->replicated() &&
        find_by(plan.mapping, &MappedColumn::target_name, plain.target_name) == nullptr)
      plan.mapping.push_back(plain);
    return true;
  });
}

}  // namespace

void restore_defaults(const SubscribeRequest& request, MemberPlan& plan) {
  Member& member = plan.member;
  member.filter = request.tables.filter;
  member.change_filter = request.kind.change_filter;
  member.target_filter = request.kind.target_filter;
  member.refresh_order.reset();
  member.resolver = {};
  if (member.before_images == BeforeImages::All && !request.kind.before_images) {
    member.before_images = BeforeImages::Key;
    std::erase_if(plan.mapping, [](const MappedColumn& mapped) {
      return mapped.before_image && !mapped.dropped;
    });
  }
  restore_columns(request, plan);
  restore_excluded(plan);
  restore_key(plan);
}

void keep_if_same(MemberPlan& plan) {
  const auto rows_of = [](const Member& member) {
    return std::tie(member.filter, member.change_filter, member.target_filter, member.key_origin);
  };
  plan.refiltered = rows_of(plan.member) != rows_of(*plan.old_member);
  const Mapping& old = *plan.old_mapping;
  if (std::is_permutation(old.begin(), old.end(), plan.mapping.begin(), plan.mapping.end()))
    plan.mapping = old;
}

}  // namespace synchpoint::apply
