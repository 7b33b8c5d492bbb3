#include "apply/subscribe/existing_table.hpp"

#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/mapping_update.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/model/facts.hpp"
#include "apply/model/member_error.hpp"
#include "apply/refresh/shared_table.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/triggers.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

// The last step of a load by hand.
void accept_hand_load(Source& source, const SubscribeRequest& request, Member& member) {
  const std::string name = to_string(member.target);
  if (member.state != MemberState::AwaitsLoad || !member.load_snapshot) {
    throw UsageError(
        "{} is not waiting for a load by hand. Begin with 'subscribe --await-load', and take the "
        "dump once that has succeeded.",
        name);
  }
  if (!request.as_of)
    throw UsageError("{} waits for a dump, so add --as-of with the snapshot that was dumped", name);
  if (!source.engine->follows(*request.as_of, *member.load_snapshot)) {
    throw UsageError(
        "the snapshot {} was not taken after 'subscribe --await-load' succeeded for {}, so "
        "changes may be missing. Dump it again.",
        *request.as_of, name);
  }

  life::take_as_loaded(member);
  member.load_snapshot = request.as_of;
}

void decide_on_repeat(Source& source, const SubscribeRequest& request, MemberPlan& plan) {
  Member& member = plan.member;
  member.owns_rows = member.owns_rows || request.replace;
  const bool awaited = member.state == MemberState::AwaitsLoad;
  if (request.await_load && !awaited) {
    throw UsageError("{} is subscribed already. Unsubscribe it first, to load it yourself.",
                     to_string(member.target));
  }
  if (request.already_loaded && awaited) accept_hand_load(source, request, member);
  if (!plan.remapped() || awaited || !member.kind->starts_full()) return;
  if (member.kind->uploads()) note_transition(member, plan.old_mapping.value(), plan.mapping);
  life::require_reload_when_resumed(member);
}

void check_share(Target& target, const TableShape& table, const Member& member) {
  if (!member.target_filter) return;
  require_balanced("--target-where", *member.target_filter);
  if (any_of(tokenize(*member.target_filter), [](const Token& token) { return token.is("?"); })) {
    throw UsageError(
        "in --target-where a ? would be taken for a parameter. Use a function such as "
        "jsonb_exists.");
  }
  try {
    target.queries.check_predicate(table, *member.target_filter);
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    // It is never used on a history, which Apply need not be able to read.
    if (error.fault() == Fault::Denied && member.kind->appends()) return;
    throw UsageError("the target refuses --target-where: {}. It may use the columns of {}.",
                     error.what(), to_string(member.target));
  }
}

void warn_of_required_values(const BoundMember& bound, MemberPlan& plan) {
  if (!plan.member.kind->labels_changes()) return;
  for (size_t index = bound.key_width; index < bound.columns.size(); ++index) {
    const Column& column = bound.columns[index].column;
    if (column.nullable || reads_of(bound.mapping[index].expression, plan.registration).no_value())
      continue;
    plan.warnings.push_back(fmt::format(
        "{}.{} is NOT NULL. A delete or a truncation that has no value for it will stop the set.",
        to_string(plan.member.target), spell(column.name)));
  }
}

bool share_moves(const MemberPlan& plan) {
  return plan.old_member && plan.old_member->target_filter != plan.member.target_filter &&
         !plan.member.kind->appends();
}

}  // namespace

void decide_on_rows(Source& source, Target& target, const SubscribeRequest& request,
                    const TableShape* table, MemberPlan& plan) {
  Member& member = plan.member;
  const std::string name = to_string(member.target);
  if (request.await_load && (!member.is_plain_copy() || plan.registration.ccd)) {
    throw UsageError("--await-load is only for plain copies of tables that Capture reads");
  }
  if (!plan.is_new()) return decide_on_repeat(source, request, plan);
  if (request.as_of) accept_hand_load(source, request, member);  // which refuses
  if (request.await_load) life::await_load(member);
  plan.create_table = member.created_target = table == nullptr;
  // A whole set may have some tables that are loaded, and some that are yet to be made.
  const bool is_loaded = request.already_loaded && (table != nullptr || !request.is_whole);
  // What is written to a replica before its first load is uploaded first.
  member.owns_rows = request.replace || member.kind->uploads();
  if (is_loaded || !member.kind->starts_full()) life::take_as_loaded(member);
  if (request.is_late && !member.kind->starts_full() && member.keeps_changes())
    member.recorded_synchpoint = Position();
  if (table == nullptr && is_loaded)
    throw UsageError("--already-loaded was given, but the target has no table {}", name);
  if (table == nullptr && target.connection->name_is_taken(member.target)) {
    throw UsageError("{} exists at the target, but is no table. Choose another name with --into.",
                     name);
  }
  if (table == nullptr) return;
  check_target_table(target, plan);
  if (member.kind->appends()) {
    if (request.replace)
      plan.warnings.push_back(name + " keeps the rows that it has: --replace erases no history.");
    return;
  }
  plan.erase_rows = request.replace && !member.refresh_replaces_rows();
  if (request.replace || request.already_loaded ||
      !holds_rows(target, *table, member.target_filter))
    return;
  const bool may_keep = !request.await_load && !request.tables.refresh_only;
  throw UsageError("{} holds rows{}. Add --replace to replace them with the source's{}.", name,
                   member.target_filter ? " that meet --target-where" : "",
                   may_keep ? ", or --already-loaded if they are the source's already" : "");
}

void check_target_table(Target& target, MemberPlan& plan) {
  const std::string name = to_string(plan.member.target);
  BoundMember bound;
  try {
    const bool is_rebuilt =
        target.versions != nullptr && plan.remapped() && plan.member.is_rebuilt_by_refresh();
    const TableShape table =
        is_rebuilt ? target.versions->foresee(
                         plan.member.target,
                         design_of(target, plan.member, plan.mapping, plan.registration))
                   : require_target_table(target, plan.member.target);
    bound = bind_member(target.types, table, live_columns(plan.mapping), plan.member,
                        plan.registration);
    // A cut-over quietens those of the old database, once it is sure to go ahead.
    if (!plan.member.is_way_back) require_no_unasked_triggers(target, bound);
  } catch (const MemberError& error) {
    throw UsageError("{}", error.what());
  }
  if (const auto missing = target.session.missing_rights(bound.table, plan.member.kind->appends()))
    throw UsageError("{}: {}", name, *missing);
  check_share(target, bound.table, plan.member);
  warn_of_required_values(bound, plan);
  for (size_t index = 0; index < bound.columns.size() && !plan.member.created_target; ++index) {
    const auto& [column, rule] = bound.columns[index];
    if (!rule.narrows()) continue;
    plan.warnings.push_back(fmt::format(
        "{}.{} is {}, narrower than the source's {}. A value that does not fit will stop the set.",
        name, spell(column.name), column.type.declaration, bound.mapping[index].type.shown()));
  }
  const std::string remedy = target.session.how_to_suspend_constraints();
  if (plan.create_table) return;
  if (plan.is_new() && !bound.table.triggers.empty() && !target.session.fires_triggers(bound.table))
    plan.warnings.push_back(name +
                            " has triggers, which will not fire for replicated rows. If they are "
                            "meant to, add --fire-triggers.");
  if (ForeignKeys(target.session.enforced_foreign_keys()).tie(plan.member.target)) {
    plan.warnings.push_back(fmt::format(
        "{} has foreign keys, so its changes will be replayed one by one. To avoid that: {}", name,
        remedy));
  }
}

std::optional<std::string> rows_to_clear(Target& target, const SubscribeRequest& request,
                                         const MemberPlan& plan) {
  const Member& member = plan.member;
  if (!share_moves(plan) && !plan.erase_rows) return std::nullopt;
  const TableShape table = require_target_table(target, member.target);
  const auto rows = [&](const std::optional<std::string>& condition) {
    return rows_where(target.queries.own_rows(table), condition);
  };
  if (!share_moves(plan)) return rows(member.target_filter);
  const std::optional<std::string>& old_share = plan.old_member->target_filter;
  const auto only_in = [](const auto& one, const auto& other) {
    return fmt::format("({}\n) AND ({}\n) IS NOT TRUE", one.value_or("1 = 1"),
                       other.value_or("1 = 1"));
  };
  if (!request.replace && holds_rows(target, table, only_in(member.target_filter, old_share))) {
    throw UsageError(
        "{} holds rows that meet only the new --target-where. Add --replace to give them up.",
        to_string(member.target));
  }
  const std::string left_behind = only_in(old_share, member.target_filter);
  if (!member.owns_rows || !holds_rows(target, table, left_behind)) return std::nullopt;
  if (member.refresh_replaces_rows()) return rows(left_behind);
  throw UsageError(
      "{} keeps rows that would not meet the new --target-where. Update them to meet it first.",
      to_string(member.target));
}

void clear_share(Target& target, const SubscribeRequest& request, const MemberPlan& plan) {
  const Member& member = plan.member;
  if (!share_moves(plan) && !plan.erase_rows) return;
  require_no_overlap(target, request.set, member, require_target_table(target, member.target));
  if (const auto rows = rows_to_clear(target, request, plan))
    target.connection->execute("DELETE FROM " + *rows);
}

}  // namespace synchpoint::apply
