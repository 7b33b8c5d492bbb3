#include "apply/subscribe/kind_rules.hpp"

#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/ccd_registration.hpp"
#include "apply/model/common_types.hpp"
#include "apply/model/facts.hpp"
#include "apply/model/view_basis.hpp"
#include "apply/subscribe/column_flags.hpp"
#include "common/base/sql_words.hpp"
#include "common/control/layout.hpp"

namespace synchpoint::apply {
namespace {

void require_fitting_source(const MemberPlan& plan) {
  const Member& member = plan.member;
  const std::string name = to_string(member.source);
  const std::string kind = member.kind->is_plain() ? "--changes-where" : member.kind->flags();
  if (member.refresh_only && (member.change_filter || member.kind->needs_changes())) {
    throw UsageError("{} needs the changes of {}, which --refresh-only does not read",
                     member.change_filter ? "--changes-where" : kind, name);
  }
  if (member.needs_key() &&
      (!any_of(plan.mapping, &MappedColumn::is_key) || plan.registration.deferrable_key)) {
    throw UsageError(
        "{} needs a key that tells the rows of {} apart at every moment. Give the table one that "
        "is not deferrable, or name one with --key.",
        kind, name);
  }
  if (plan.registration.ccd && plan.registration.ccd->condensed &&
      (member.kind->appends() || member.change_filter)) {
    throw UsageError(
        "{} needs every change, and the CCD {} is condensed. Subscribe to one that is not.", kind,
        name);
  }
  if (member.kind->groups_rows() && !any_of(plan.mapping, [&member](auto& mapped) {
        return !mapped.is_key && !member.kind->is_own_column(mapped);
      })) {
    throw UsageError("{} needs something to compute, such as --column 'total=sum(amount)'", kind);
  }
}

// A history says which key an update left, unless its table has no column for that.
void choose_before_images(const TargetTypes& engine, const KindRequest& kind,
                          const TableShape* table, MemberPlan& plan) {
  Member& member = plan.member;
  if (plan.is_new() && member.kind->takes("before-images"))
    member.before_images = BeforeImages::Key;
  if (kind.before_images) {
    if (any_of(plan.mapping, [&plan](auto& mapped) {
          return mapped.is_plain() && !mapped.dropped &&
                 !has_old_values(mapped.expression, plan.registration);
        })) {
      throw UsageError("the CCD {} has no before images. Subscribe that with --before-images.",
                       to_string(member.source));
    }
    member.before_images = BeforeImages::All;
  }
  Mapping mapping = plan.mapping;
  map_before_images(member, plan.registration, mapping);
  const MappedColumn* lacking = find_by(
      mapping,
      [&](const MappedColumn& mapped) {
        return table != nullptr && mapped.before_image &&
               find_column(engine, *table, mapped.target_name) == nullptr;
      },
      true);
  if (lacking == nullptr || !plan.is_new() || kind.before_images) {
    plan.mapping = std::move(mapping);
    return;
  }
  member.before_images = BeforeImages::None;
  plan.warnings.push_back(
      fmt::format("{} has no column {}, so it will not show which key an update left.",
                  to_string(member.target), spell(lacking->target_name)));
}

// What has been stored keeps its type.
void keep_stored_types(MemberPlan& plan) {
  if (plan.is_new() || !(plan.member.keeps_changes() || plan.member.kind->appends())) return;
  for (MappedColumn& mapped : plan.mapping) {
    const MappedColumn* old =
        find_by(*plan.old_mapping, &MappedColumn::target_name, mapped.target_name);
    if (old == nullptr) continue;
    const auto type = type_for_both(old->type, mapped.type);
    if (!type) {
      throw UsageError(
          "{} has stored {} as {}, and would now get {}. Give the new value a column of its own.",
          to_string(plan.member.target), spell(mapped.target_name), old->type.declaration,
          mapped.type.declaration);
    }
    mapped.type = *type;
  }
}

bool is_in_register(Target& target, const TableName& table) {
  return open_control_tables(target.store(), Side::Source) &&
         !ControlTables(target.store())
              .select("register", "1",
                      {{"source_owner", table.schema}, {"source_table", table.table}})
              .empty();
}

void decide_on_registration(Target& target, bool local, MemberPlan& plan) {
  Member& member = plan.member;
  const Registration& source = plan.registration;
  if (!member.kind->labels_changes() || target.versions != nullptr) return;
  const std::string name = to_string(member.target);
  if (member.kind->starts_full() && !can_be_a_source(member, plan.mapping, source)) {
    if (member.ccd_registration)
      throw UsageError(
          "other sets may read {}, and could no longer tell its rows. Unsubscribe it first.", name);
    if (!member.target_filter)
      plan.warnings.push_back(
          name +
          " cannot be a source for other sets. That needs a key that is always unique, all changes "
          "and, in a history, the old keys.");
    return;
  }
  const bool is_internal = local && !source.ccd && !source.view && !source.internal_ccd;
  if (!plan.is_new() || (!member.kind->starts_full() && !is_internal)) return;
  try {
    if (!is_in_register(target, member.target)) member.ccd_registration = new_ccd_id();
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;
    plan.warnings.push_back(not_registered(member, error));
  }
}

void add_advice(MemberPlan& plan) {
  const Member& member = plan.member;
  const std::string name = to_string(member.source);
  if (member.is_join() && !plan.registration.view->root) {
    plan.warnings.push_back(name +
                            " is copied whole whenever one of its tables changes. To avoid that, "
                            "let it show the key of one table, and join each other on its key.");
  }
  if (member.change_filter && !reads_of(*member.change_filter, plan.registration).no_value()) {
    plan.warnings.emplace_back("--changes-where finds NULL in the values of a truncation.");
  }
  const std::string expressions =
      join(plan.mapping, "\n", &MappedColumn::expression) + "\n" + member.filter.value_or("");
  if (auto advice = member.kind->advice(plan.registration, expressions))
    plan.warnings.push_back(*advice);
}

}  // namespace

void fit_to_kind(Target& target, const KindRequest& kind, const TableShape* table, bool local,
                 MemberPlan& plan) {
  const TargetKind& its_kind = *plan.member.kind;
  if (kind.uow_columns && !its_kind.takes("uow-columns"))
    throw UsageError("--uow-columns is for --as ccd. Other kinds can map them with --column.");
  if (kind.before_images && !its_kind.takes("before-images"))
    throw UsageError(
        "--before-images is for --as ccd without --condensed. Other kinds can map them with "
        "--column.");
  add_share_to_key(table, plan);
  require_fitting_source(plan);
  require_known_rows(plan.member, plan.registration);
  require_old_values(plan.member, plan.mapping, plan.registration);
  choose_before_images(target.types, kind, table, plan);
  keep_stored_types(plan);
  decide_on_registration(target, local, plan);
  add_advice(plan);
}

}  // namespace synchpoint::apply
