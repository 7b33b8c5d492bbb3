#include "apply/commands/sets/refresh_request.hpp"

#include "apply/mapping/ccd_registration.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/model/subscription.hpp"
#include "apply/read/source_state.hpp"
#include "apply/refresh/log_tables.hpp"
#include "apply/refresh/repair.hpp"
#include "apply/set/endpoints.hpp"
#include "apply/set/locked_set.hpp"
#include "apply/store/doubt.hpp"
#include "apply/store/history_notes.hpp"
#include "apply/subscribe/replicas.hpp"
#include "apply/write/foreign_keys.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

// What it takes to move a set to another source, or to one that has gone backwards.

// Puts the source to the feed that has the members' CCDs now: another set may feed them, or they
// may be those of another database. Throws UsageError if there is none.
void find_feed(Source& source, const std::vector<Member>& members) {
  const Registrations ccds = registered_ccds(*source.connection);
  for (const Member& member : members) {
    const Registration* found =
        member.refresh_only ? nullptr : find_registration(ccds, member.source);
    if (found != nullptr) return source.put_to({true, found->ccd.value().feed});
  }
  if (!source.control->progress().source_id.empty()) return;
  throw UsageError(
      "{} no longer has the CCD {}. Subscribe or register that again there, or unsubscribe this "
      "set.",
      source.connection->address().label(), to_string(members.at(0).source));
}

// The new source's positions have nothing to do with those that the member has recorded, or has
// shown to readers. In the caller's transaction.
void forget_positions(Connection& target, const SubscriptionSet& set, Member& member) {
  if (member.recorded_synchpoint) {
    add_note(target, set.name, member.id(),
             {HistoryNote::Type::Gap,
              fmt::format("{}, or one end went backwards; positions may repeat from here on",
                          HistoryNote::kNewLineage),
              member.recorded_synchpoint,
              {},
              time_at(set, member.recorded_synchpoint)});
  }
  member.recorded_synchpoint = member.accepted_synchpoint = member.load_synchpoint = std::nullopt;
  withdraw_ccd(target, member);
  const bool stays_a_source =
      member.ccd_registration && member.kind->starts_full() && member.kind->marks_deletes();
  member.ccd_registration = stays_a_source ? std::optional(new_ccd_id()) : std::nullopt;
}

bool has_key(const ChosenSet& found, const Member& member) {
  return any_of(found.target.control.mapping(found.set.name, member.id()), &MappedColumn::is_key);
}

template <typename Check>
void require_predicate(Connection& connection, const char* flag, Check check) {
  try {
    const Transaction only_reads(connection, Access::Snapshot);
    check();
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw UsageError("{} refuses --{}: {}", connection.address().label(), flag, error.what());
  }
}

std::string for_shell(std::string text) {
  for (const std::string special : {"\\", "\"", "$", "`"})
    text = replace_all(text, special, "\\" + special);
  return '"' + text + '"';
}

class Order {
 public:
  Order(const SetChoice& choice, const RefreshRequest& request)
      : choice_(choice),
        request_(request),
        found_(choice),
        source_(found_.set, choice.source),
        next_(found_.set) {}

  std::vector<TableName> place() {
    if (const Member* parked = find_by(found_.chosen, &Member::state, MemberState::Parked);
        parked != nullptr && !choice_.tables.empty()) {
      throw UsageError("{} is parked. 'synchpoint-apply resume' brings it back, with a refresh.",
                       to_string(parked->target));
    }
    if (request_.has_subset() && found_.chosen.size() != 1) {
      throw UsageError(
          "a subset is of one table, and {} are chosen. Name that table, as the target has it.",
          found_.chosen.size());
    }
    if (found_.set.has_captured_member) examine_source();
    if (request_.mode != RefreshMode::LogOnly) require_captured_replicas(found_, request_.wait);

    std::vector<TableName> flagged;
    for (Member& member : found_.chosen) {
      if (source_is_new_) member.shape_level = 0;
      if (member.state == MemberState::Parked) continue;
      if (is_left_out(member)) continue;
      member.owns_rows = member.owns_rows || request_.mode != RefreshMode::LogOnly;
      if (member.state == MemberState::Dropped && !is_registered_again(member)) continue;
      flag(member);
      flagged.push_back(member.target);
    }
    if (flagged.empty()) {
      throw UsageError(
          "there is nothing to refresh: each table is parked, or its source was dropped. "
          "'synchpoint-apply resume' brings a parked one back.");
    }
    store();
    return flagged;
  }

 private:
  void examine_source() {
    const std::string& address = source_.connection->address().label();
    if (source_.is_feed()) find_feed(source_, found_.chosen);
    Transaction snapshot(source_.store(), Access::Snapshot);
    state_ = read_source_state(source_, found_.set);
    auto broken = lineage_break(source_, found_.target.reader(found_.set), found_.set, state_);
    snapshot.commit();
    if (!broken && has_lost_rows(found_.target, found_.set))
      broken = "has given it rows that the target has lost";
    if (!broken) return;
    if (!found_.others.empty() || request_.has_subset() || request_.mode == RefreshMode::LogOnly) {
      throw UsageError(
          "the source {}, so the whole set must be refreshed. Name no table, and no mode that only "
          "logs.",
          *broken);
    }
    log::warning("set {}: its source {}; taking the rows of {}", next_.name, *broken, address);
    source_is_new_ = true;
    next_.remember_source(source_.connection->address());
    next_.source_id = state_.progress.source_id;
    next_.synchpoint.reset();
    next_.load_tracer.reset();
  }

  // Only a copy can be compared with its source, or refreshed in part.
  bool is_left_out(const Member& member) const {
    const bool is_standard = request_.mode == RefreshMode::Standard && !request_.has_subset();
    if (member.can_be_repaired() || is_standard || source_is_new_) return false;
    const std::string reason =
        to_string(member.target) + " can be refreshed only as a whole, with --mode standard";
    if (!choice_.tables.empty() || found_.chosen.size() == 1) throw UsageError("{}", reason);
    log::warning("{}, so it is left out", reason);
    return true;
  }

  bool is_registered_again(const Member& member) {
    const Registration* registration = state_.registration_of(member);
    return registration != nullptr && registration->state != RegistrationState::Dropped;
  }

  // A reload needs no answer from Capture if it is of the whole set, and skips changes that the
  // target refuses. But it takes the set to the present, and replaces the rows of a table that it
  // cannot compare safely.
  bool prefers_repair(const Member& member) const {
    if (request_.mode != RefreshMode::Differential)
      return request_.has_subset() || keeps_log(request_.mode);
    return request_.has_subset() || member.refresh_only || !found_.set.timing.is_continuous() ||
           foreign_keys_.tie(member.target) ||
           !is_comparable(found_.target.control.mapping(found_.set.name, member.id()));
  }

  bool can_be_repaired(const Member& member) {
    if (member.refresh_only) return true;
    const Registration* registration = state_.registration_of(member);
    const bool does_as_much = !request_.has_subset() && request_.mode != RefreshMode::LogOnly;
    return !source_is_new_ && member.state != MemberState::Dropped && member.is_in_step() &&
           (!member.wants_reload() || does_as_much) && registration != nullptr &&
           !state_.reason_to_refresh(found_.set, member, *registration);
  }

  void choose_subset(Member& member) {
    if (request_.subset) {
      require_balanced("--source-where", request_.subset->source_where);
      require_balanced("--target-where", request_.subset->target_where);
      member.subset = request_.subset;
    }
    if (!member.subset) {
      throw UsageError("{} remembers no subset. Give --source-where and --target-where.",
                       to_string(member.target));
    }
    const auto table = source_.engine->describe(member.source);
    if (!table) throw UsageError("{} no longer exists", to_string(member.source));
    Target& target = found_.target;
    require_predicate(*source_.connection, "source-where", [&] {
      source_.connection->query(
          "SELECT 1 FROM " +
          rows_where(source_.engine->own_rows(*table), member.subset->source_where) + " AND 1 = 0");
    });
    const TableShape copy = require_target_table(target, member.target);
    require_predicate(*target.connection, "target-where",
                      [&] { target.queries.check_predicate(copy, member.subset->target_where); });
  }

  // The whole set will be emptied. Once flagged it would mirror nothing until that could be done.
  void require_no_cascade() {
    if (std::exchange(cascades_checked_, true)) return;
    Target& target = found_.target;
    std::vector<Member> members = target.control.members(found_.set.name);
    std::erase_if(members,
                  [](const Member& member) { return member.state == MemberState::Parked; });
    const std::vector<TableName> tables = map_to(members, &Member::target);
    try {
      for (const TableName& table : tables) foreign_keys_.require_no_cascade(target, table, tables);
    } catch (const MemberError& error) {
      throw UsageError("{} Or use --mode differential, which deletes only extra rows.",
                       error.what());
    }
  }

  // Its first load can then go by subsets.
  bool awaits_first_rows(const Member& member) {
    Target& target = found_.target;
    return member.wants_reload() && !member.load_synchpoint && has_key(found_, member) &&
           !holds_rows(target, require_target_table(target, member.target), member.target_filter);
  }

  void flag(Member& member) {
    if (request_.mode != RefreshMode::Standard && member.can_be_repaired() &&
        !has_key(found_, member)) {
      throw UsageError("{}{}.", needs_a_key(member.source),
                       choice_.tables.empty() ? ", and name the other tables here" : "");
    }
    forget_log_table(found_.target, member);
    if (member.can_be_repaired() && prefers_repair(member) && can_be_repaired(member)) {
      const Member before = member;
      life::order_refresh(member, request_.mode, request_.has_subset());
      if (member.use_subset) choose_subset(member);
      if (before.has_pending_repair() && (before.refresh_mode != member.refresh_mode ||
                                          before.standing().subset != member.standing().subset)) {
        throw TryLater(
            "another refresh of {} is pending. Let 'synchpoint-apply run' finish that first.",
            to_string(member.target));
      }
    } else if (request_.has_subset() && !keeps_log(request_.mode) && awaits_first_rows(member)) {
      life::order_refresh(member, RefreshMode::Standard, true);
      choose_subset(member);
    } else if (request_.has_subset() || request_.mode == RefreshMode::LogOnly) {
      throw UsageError(
          "{} needs a refresh of all its rows first. Run 'synchpoint-apply run --once'.",
          to_string(member.target));
    } else if (request_.mode == RefreshMode::Standard && member.state == MemberState::Loaded) {
      life::order_refresh(member, RefreshMode::Standard, false);
    } else {
      life::require_reload(member, request_.mode);
    }
    if (member.wants_reload() && foreign_keys_.tie(member.target)) require_no_cascade();
    member.refresh_ordered = true;
    member.refresh_refused = false;
    member.refresh_result.reset();
  }

  void store() {
    Target& target = found_.target;
    // Its starts would be taken for those of the changes that it keeps.
    if (source_is_new_ && any_of(found_.chosen, &Member::keeps_changes))
      source_.control->withdraw(target.reader(found_.set));
    SetTransaction transaction(target, found_.set);
    target.control.save_source(next_);
    for (Member& member : found_.chosen) {
      if (source_is_new_) forget_positions(target.store(), found_.set, member);
      if (request_.subset) target.control.save_choices(next_.name, member);
      target.control.save_member(next_.name, member);
    }
    transaction.commit();

    for (const Member& member : found_.chosen) {
      if (!member.subset || member.state != MemberState::NeedsRefresh) continue;
      fmt::print("set {}: {}: {} --source-where {} --target-where {}\n", next_.name,
                 to_string(member.target),
                 member.use_subset ? "only the subset"
                                   : "all rows, not the subset that --same-subset would take:",
                 for_shell(member.subset->source_where), for_shell(member.subset->target_where));
    }
  }

  const SetChoice& choice_;
  const RefreshRequest& request_;
  ChosenSet found_;
  Source source_;
  SubscriptionSet next_;
  ForeignKeys foreign_keys_{found_.target.session.enforced_foreign_keys()};
  SourceState state_;
  bool source_is_new_ = false;
  bool cascades_checked_ = false;
};

}  // namespace

std::vector<TableName> order_refresh(const SetChoice& choice, const RefreshRequest& request) {
  return Order(choice, request).place();
}

void order_repair(const SetChoice& choice, const std::vector<Repair>& repairs) {
  ChosenSet found(choice);
  SetTransaction transaction(found.target, found.set);
  for (Member& member : found.chosen) {
    const Repair* repair = find_by(repairs, &Repair::target, member.target);
    if (repair == nullptr || member.state != MemberState::Loaded) continue;
    life::order_repair(member, has_key(found, member));
    if (repair->skips_pending_changes) life::require_reload(member, member.refresh_mode);
    found.target.control.save_member(found.set.name, member);
  }
  found.target.control.save_source(found.set);
  transaction.commit();
}

RefreshResults read_refresh_results(const SetChoice& choice,
                                    const std::vector<TableName>& targets) {
  RefreshResults results;
  for (const Member& member : Target(choice.target).control.members(choice.set)) {
    if (!contains(targets, member.target) || !member.refresh_result) continue;
    results.text += fmt::format("set {}: {}: {}\n", choice.set, to_string(member.target),
                                *member.refresh_result);
    results.as_ordered = results.as_ordered && !member.refresh_refused;
  }
  return results;
}

}  // namespace synchpoint::apply
