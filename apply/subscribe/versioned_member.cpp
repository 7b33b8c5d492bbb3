#include "apply/subscribe/versioned_member.hpp"

#include "apply/mapping/bound_member.hpp"

namespace synchpoint::apply {
namespace {

// These would have to change or find rows in place.
std::optional<std::string> unfit_flag(const SubscribeRequest& request, const Member& member) {
  const TargetKind& kind = *member.kind;
  if (kind.uploads() || kind.groups_rows() || kind.marks_deletes()) return kind.flags();
  if (member.target_filter) return "--target-where";
  if (member.change_filter && !kind.appends()) return "--changes-where, but for a history";
  if (request.await_load) return "a load by hand or from a snapshot";
  return std::nullopt;
}

void require_layout_possible(const TableShape* table, const MemberPlan& plan) {
  const Member& member = plan.member;
  if (member.layout == (plan.old_member ? plan.old_member->layout : TableLayout())) return;
  for (const auto& text : {member.layout.order_by, member.layout.partition_by})
    require_balanced("--order-by or --partition-by", text.value_or(""));
  if (table == nullptr || member.is_rebuilt_by_refresh()) return;
  throw UsageError(
      "{} exists, and keeps its order and partitions. Leave out --order-by and --partition-by.",
      to_string(member.target));
}

}  // namespace

RowDetail fit_to_versions(const Target& target, const SubscribeRequest& request,
                          const TableShape* table, const MemberPlan& plan) {
  const Member& member = plan.member;
  const std::string_view engine = target.connection->dialect().name();
  if (target.versions == nullptr) {
    if (member.layout.empty()) return RowDetail::Key;
    throw UsageError(
        "--order-by and --partition-by are for ClickHouse. At {}, make the table yourself.",
        engine);
  }
  if (const auto flag = unfit_flag(request, member))
    throw UsageError("a {} target takes copies and histories, but not {}.", engine, *flag);
  // Their versions may be of another source's positions, and outweigh every change.
  if (request.already_loaded && plan.is_new() && table != nullptr)
    throw UsageError(
        "a {} target cannot go on from rows that it has. Give --replace in place of "
        "--already-loaded.",
        engine);
  if (member.key_origin == KeyOrigin::Assumed && !member.kind->appends()) {
    throw UsageError(
        "of two rows with one --key, {} would keep one without a word. Give {} a unique index on "
        "those columns, or leave out --key.",
        engine, to_string(member.source));
  }
  require_layout_possible(table, plan);
  if (member.kind->appends() || member.is_join() || !plan.registration.is_captured() ||
      plan.registration.ccd)
    return RowDetail::Key;
  // Each version is a whole row, and the old one must be found where its old values have put it.
  const TableShape* staying = member.is_rebuilt_by_refresh() ? nullptr : table;
  return moving_columns(member, plan.mapping, staying).empty() ? RowDetail::LargeValues
                                                               : RowDetail::BeforeImages;
}

}  // namespace synchpoint::apply
