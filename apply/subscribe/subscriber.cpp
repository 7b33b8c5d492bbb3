#include "apply/subscribe/subscriber.hpp"

#include <map>
#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/ccd_registration.hpp"
#include "apply/mapping/familiar_types.hpp"
#include "apply/mapping/target_alteration.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/schema/twin_tables.hpp"
#include "apply/store/ccd_progress.hpp"
#include "apply/store/history_notes.hpp"
#include "apply/store/known_masks.hpp"
#include "apply/subscribe/existing_table.hpp"
#include "apply/subscribe/replicas.hpp"
#include "apply/subscribe/rights.hpp"
#include "apply/subscribe/rules.hpp"
#include "common/base/log.hpp"
#include "common/control/layout.hpp"
#include "common/control/neighbours.hpp"
#include "common/control/place.hpp"

namespace synchpoint::apply {
namespace {

// Calls `visit` with each mapped column, its target column and the rule between them.
template <typename Visit>
void for_each_rule(TargetTypes& engine, const TableShape& table, const Mapping& mapping,
                   Visit visit) {
  for (const MappedColumn& mapped : live_columns(mapping)) {
    const Column* column = find_column(engine, table, mapped.target_name);
    if (column == nullptr) continue;
    if (const auto rule = engine.rule_for(mapped.type, *column)) visit(mapped, *column, *rule);
  }
}

// A new member writes times in UTC without an offset, unless others in its table may have one. The
// table must exist.
void note_time_spelling(Target& target, MemberPlan& plan) {
  if (!plan.is_new() || plan.member.created_target || plan.member.target_filter) return;
  const TableShape table = require_target_table(target, plan.member.target);
  Strings has_offset;
  for_each_rule(target.types, table, plan.mapping,
                [&](const MappedColumn& /*mapped*/, const Column& column, const ValueRule& rule) {
                  if (rule.form == ValueRule::Form::FullZone)
                    has_offset.push_back(quote(column.name) + " LIKE '%+00:00'");
                });
  plan.member.omits_offsets =
      has_offset.empty() || !holds_rows(target, table, join(has_offset, " OR "));
}

// Names the columns on which queries will answer otherwise than at the source. The table must
// exist.
void warn_of_caveats(Target& target, MemberPlan& plan) {
  if (!plan.is_new() && !plan.remapped()) return;
  const Member& member = plan.member;
  std::map<std::string_view, Strings> columns_by_caveat;
  const auto note = [&](const MappedColumn& mapped, const Column& column, const ValueRule& rule) {
    const bool is_mended = member.omits_offsets && rule.form == ValueRule::Form::FullZone;
    if (rule.caveat.empty() || is_mended || member.kind->is_own_column(mapped)) return;
    columns_by_caveat[rule.caveat].push_back(fmt::format("{}.{} ({})", to_string(member.target),
                                                         spell(column.name), mapped.type.shown()));
  };
  for_each_rule(target.types, require_target_table(target, member.target), plan.mapping, note);
  for (const auto& [caveat, columns] : columns_by_caveat) {
    plan.warnings.push_back(
        fmt::format("{} {} {}.", join(columns, ", "), columns.size() == 1 ? "is" : "are", caveat));
  }
}

// Empty for a set that reads no changes, and for a source without control tables.
SourceProgress source_identity(Source& source, const SubscribeRequest& request,
                               const std::optional<SubscriptionSet>& old_set) {
  const bool reads_changes =
      !request.tables.refresh_only || (old_set && old_set->has_captured_member);
  if (request.tables.refresh_only && old_set) source.put_to({false, source_use(*old_set).feed});
  return reads_changes && (source.is_feed() || capture_is_installed(*source.connection))
             ? source.control->progress()
             : SourceProgress();
}

class Subscriber {
 public:
  Subscriber(Source& source, Target& target, const SubscribeRequest& request)
      : source_(source),
        target_(target),
        request_(request),
        installed_(open_control_tables(target.store(), Side::Target)) {
    if (installed_) require_own_place(target.store(), Side::Target);
    if (installed_) sets_ = target.control.sets();
    if (const SubscriptionSet* old = find_by(sets_, &SubscriptionSet::name, request.set))
      old_set_ = *old;
    set_ = plan_set(source, request, old_set_);
    target.session.ask_for_triggers(set_.fire_triggers);
    if (set_.whole_schema &&
        (!target.types.can(Ability::DefineTables) || target.versions != nullptr))
      throw UsageError(
          "--whole-schema needs a target whose DDL Apply knows: PostgreSQL, MariaDB, MySQL or "
          "SQLite");
  }

  void plan(const std::vector<Registration>& registrations) {
    std::map<std::string, std::vector<Member>> members;
    for (const SubscriptionSet& set : sets_) members[set.name] = target_.control.members(set.name);
    plans_ = plan_members(source_, target_, request_, registrations, members, misfits_);
    if (misfits_.empty()) require_same_uncaptured_source(members[request_.set]);
    misfits_.check([this] { require_way_back(source_, target_, plans_); });
  }

  void adopt(std::vector<MemberPlan> plans, std::function<void()> write_settings) {
    plans_ = std::move(plans);
    write_settings_ = std::move(write_settings);
  }

  // The source's rows are written before the target commits, so that a refusal at either end leaves
  // nothing. If only the target commits, the first cycle writes them.
  void store() {
    check_rights();
    try {
      DdlTransaction transaction(target_);
      make_tables();
      transaction.end_of_ddl();
      write_control_rows();
      // A CCD may be in the target's own file, which has one writer.
      const bool source_first = !source_.is_feed();
      std::optional<Transaction> at_source;
      if (source_first) enrol(at_source);
      transaction.commit();
      committed_ = true;
      if (!source_first) enrol(at_source);
      if (at_source) at_source->commit();
      await_row_detail();
    } catch (const Error& error) {
      if (!committed_ && !target_.ddl.ddl_is_transactional()) drop_new_tables();
      const auto* refusal = dynamic_cast<const DatabaseError*>(&error);
      if (refusal != nullptr && refusal->fault() == Fault::Denied && !committed_) {
        if (target_.versions != nullptr) {
          throw UsageError(
              "{}. Apply needs the rights that docs/guides/clickhouse.md lists: at ClickHouse, and "
              "to "
              "make its control tables in {}. --control names another database for those.",
              error.what(), target_.store().address().label());
        }
        throw UsageError(
            "{}: {}. Apply's user must be able to create tables there, its control tables too: on "
            "PostgreSQL in the schema asn.",
            request_.target.label(), error.what());
      }
      if (error.code() != ExitCode::Failed || committed_) throw;
      throw UsageError("{} refuses the subscription: {}", request_.target.label(), error.what());
    }
  }

  std::vector<TableName> targets() const {
    return map_to(plans_, [](const MemberPlan& plan) { return plan.member.target; });
  }

  std::vector<MemberPlan> take_plans() { return std::move(plans_); }

 private:
  // Nothing but its address tells such a source from another.
  void require_same_uncaptured_source(const std::vector<Member>& members) const {
    if (!old_set_ || old_set_->has_captured_member ||
        old_set_->source_address == set_.source_address)
      return;
    const std::vector<TableName> named = targets();
    if (!any_of(members,
                [&named](const Member& member) { return !contains(named, member.target); }))
      return;
    throw UsageError(
        "set {} reads {}. Choose another name with --set, or name all its tables to move it to "
        "this address.",
        set_.name, old_set_->source_address);
  }

  // Whether a table can be created shows only in the attempt, so that is made even beside misfits.
  void check_rights() {
    check_source_rights(source_, !request_.tables.refresh_only, misfits_);
    if (!check_target_rights(target_, installed_, plans_, misfits_) ||
        !any_of(plans_, &MemberPlan::create_table))
      misfits_.refuse_if_any();
  }

  void create_table(MemberPlan& plan) {
    const TableName& name = plan.member.target;
    if (twins_.contains(name)) {
      created_.push_back(name);
      return check_target_table(target_, plan);
    }
    if (contains(created_, name)) {  // which it shares
      plan.create_table = plan.member.created_target = false;
      return check_target_table(target_, plan);
    }
    const auto error = attempt_ddl(target_, [&] {
      choose_familiar_types(source_, target_, plan.member, plan.registration, {}, plan.mapping);
      create_target_table(source_, target_, plan.member, plan.mapping, plan.registration);
    });
    if (error && !target_.types.can(Ability::DefineTables)) throw UsageError("{}", error->what());
    if (error) {
      throw UsageError(
          "{} refuses to create {}: {}. {}", request_.target.label(), to_string(name),
          error->what(),
          error->fault() == Fault::Denied
              ? "Apply's user must be able to create tables there."
              : "Create it there yourself, or leave out the table or some of its columns.");
    }
    created_.push_back(name);
    if (plan.member.target_filter || target_.versions != nullptr) check_target_table(target_, plan);
  }

  // In the source's own words. One that cannot be made so is then made as any other.
  void create_twins() {
    const auto deviates = [](const MemberPlan& plan) {
      return !mirrors_its_table(plan.member, plan.mapping);
    };
    if (!set_.whole_schema || any_of(plans_, deviates) || !speak_alike(source_, target_)) return;
    std::set<TableName> tables;
    for (const MemberPlan& plan : plans_) {
      if (plan.create_table) tables.insert(plan.member.target);
    }
    if (tables.empty()) return;
    create_twin_tables(source_, target_, tables);
    std::erase_if(
        tables, [this](const TableName& name) { return !target_.connection->table_exists(name); });
    twins_ = std::move(tables);
  }

  void make_tables() {
    if (!installed_) {
      for (const auto& [is_read, problem] : other_publications(target_.store())) {
        if (is_read) throw UsageError("{}: {}", request_.target.label(), problem);
        log::warning("{}", problem);
      }
      target_.install_control_tables();
    }
    if (const Address& store = target_.store().address(); target_.versions != nullptr)
      target_.versions->note_control_place({store.label(), store.store_number()});
    create_twins();
    for (MemberPlan& plan : plans_) {
      if (plan.member.ccd_registration && tenant_of(target_.store()) == Tenant::Guest) {
        plan.member.ccd_registration.reset();
        plan.warnings.push_back(
            fmt::format("no other set can subscribe to {}, since the control tables there are "
                        "those of a distribution database.",
                        to_string(plan.member.target)));
      }
      if (plan.member.ccd_registration) provide_register(target_);
      if (plan.create_table) misfits_.check([&] { create_table(plan); });
    }
    misfits_.refuse_if_any();
    // Last, since a new table can be dropped again after a refusal.
    for (MemberPlan& plan : plans_) {
      if (!plan.create_table && target_.versions != nullptr)
        target_.versions->expose(plan.member.target);
      if (plan.create_table || !plan.remapped()) continue;
      if (plan.member.created_target) alter_table(plan);
      check_target_table(target_, plan);
    }
    for (MemberPlan& plan : plans_) {
      note_time_spelling(target_, plan);
      warn_of_caveats(target_, plan);
    }
  }

  void alter_table(MemberPlan& plan) {
    const bool may_lose_rows = plan.member.is_expendable();
    Member old = plan.old_member.value();
    // A later refusal would not bring them back.
    if (may_lose_rows && !target_.ddl.ddl_is_transactional() && plan.mapping != plan.old_mapping &&
        old.state == MemberState::Loaded) {
      life::require_reload(old);
      target_.control.save_member(set_.name, old);
      plan.member.stored = old.stored;
    }
    provide_types(source_, target_, plan.member, plan.mapping);
    choose_familiar_types(source_, target_, plan.member, plan.registration,
                          plan.old_mapping.value(), plan.mapping);
    if (target_.versions != nullptr && plan.member.is_rebuilt_by_refresh()) return;
    alter_target_table(target_, plan.member, *plan.old_mapping, {plan.mapping}, may_lose_rows);
  }

  void write_control_rows() {
    TargetControl& control = target_.control;
    if (old_set_) {
      control.fence(*old_set_);
      control.save_source(set_);
    } else {
      control.insert_set(set_);
    }
    if (write_settings_) {
      write_settings_();
      set_ = control.require_set(set_.name);
    }
    if (request_.sleep_minutes || request_.event_name) {
      const bool by_interval = request_.sleep_minutes > 0 || !request_.event_name;
      control.save_timing(
          set_.name, {by_interval ? request_.sleep_minutes : std::nullopt, request_.event_name});
    }
    if (request_.allow_expiry) control.turn_on(set_.name, "allow_expiry");
    if (request_.coerce_values) control.turn_on(set_.name, "coerce_values");
    if (request_.fire_triggers) control.turn_on(set_.name, "fire_triggers");
    if (request_.whole_schema) control.turn_on(set_.name, "whole_schema");
    if (request_.is_way_back) {
      control.turn_on(set_.name, "way_back");
      control.save_active(set_.name, false);
    }
    if (!set_.has_replicas() &&
        any_of(plans_, [](auto& plan) { return plan.member.kind->uploads(); })) {
      set_.uploaded = Position();
      control.save_upload(set_, "", std::nullopt);
    }
    store_rules(target_, request_);
    for (MemberPlan& plan : plans_) write_member(plan);
  }

  void write_member(MemberPlan& plan) {
    const TargetControl& control = target_.control;
    Member& member = plan.member;
    if (plan.is_new() || plan.remapped()) try_to_register(plan);
    if (plan.is_new()) {
      control.insert_member(set_, member);
      forget_left_out(target_, set_.name, member.source);
    } else {
      control.save_choices(set_.name, member);
      control.save_member(set_.name, member);
    }
    for (const auto& [column, is_masked] : plan.mask_choices) {
      if (!is_masked) forget_mask(ControlTables(target_.store()), set_.name, member.target, column);
    }
    if (plan.is_new() || plan.remapped()) control.save_mapping(set_, member.id(), plan.mapping);
    if (plan.remapped() && member.recorded_synchpoint) {
      add_note(target_.store(), set_.name, member.id(),
               {.type = HistoryNote::Type::SchemaChange,
                .description = "it was subscribed again, with other columns or filters",
                .after = member.recorded_synchpoint,
                .after_time = time_at(set_, member.recorded_synchpoint),
                .columns = fed_columns(member, plan.old_mapping.value()),
                .lacking = map_to(plan.mapping, &MappedColumn::target_name)});
    }
    clear_share(target_, request_, plan);
  }

  void try_to_register(MemberPlan& plan) {
    if (!plan.member.ccd_registration) return;
    try {
      Savepoint savepoint(target_.store());
      register_ccd(target_, set_.name, plan.member, plan.mapping, plan.registration);
      if (plan.member.wants_reload()) suspend_ccd(target_.store(), plan.member);
      savepoint.keep();
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Denied || !plan.is_new()) throw;
      plan.warnings.push_back(not_registered(plan.member, error));
      plan.member.ccd_registration.reset();
    }
  }

  void enrol(std::optional<Transaction>& transaction) {
    if (request_.tables.refresh_only) return;
    transaction.emplace(source_.store());
    try {
      const auto rows =
          source_.control->enrol(target_.reader(set_), target_.control.members(set_.name));
      for (const MemberPlan& plan : plans_) {
        if (plan.is_new() && !plan.member.refresh_only)
          source_.control->request_start(rows.at(plan.member.id()));
      }
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Denied) throw;
      throw UsageError("{}. {}", error.what(), source_.engine->how_to_grant_rights());
    }
  }

  // So that the changes which follow this command have all that their members need.
  void await_row_detail() {
    const Deadline patience(std::chrono::seconds(10));
    for (MemberPlan& plan : plans_) {
      const std::optional<RowDetail> before =
          plan.old_member ? plan.old_member->row_detail : RowDetail::Key;
      if (plan.member.row_detail <= before) continue;
      if (plan.member.needs(RowDetail::BeforeImages)) source_.control->gather_changes();
      const Registration table = table_as_needed(plan);
      while (!source_.engine->provide_detail(table)) {
        if (patience.passed() || !source_.control->capture_is_running() ||
            source_.control->registrations()[table.id].detail_obstacle) {
          plan.warnings.push_back(
              fmt::format("{} needs REPLICA IDENTITY FULL on {}. Capture sets that at its next "
                          "run, or names the statement for the table's owner. "
                          "Until then the log has only a part of each updated or deleted row.",
                          to_string(plan.member.target), to_string(table.source)));
          break;
        }
        pause_for(Duration(20));
      }
    }
  }

  void drop_new_tables() {
    try {
      for (const TableName& table : created_) target_.ddl.drop_table(table);
      if (!installed_) target_.control.drop_tables();
      if (!installed_ && target_.versions != nullptr) {
        target_.versions->uninstall();
        remove_leftovers(target_.store());
      }
    } catch (const DatabaseError& error) {
      if (!created_.empty())
        log::warning("some new, empty tables stay at the target: {}", error.what());
    }
  }

  Source& source_;
  Target& target_;
  const SubscribeRequest& request_;
  bool installed_;
  std::vector<SubscriptionSet> sets_;
  std::optional<SubscriptionSet> old_set_;
  SubscriptionSet set_;
  std::vector<MemberPlan> plans_;
  std::function<void()> write_settings_;
  std::vector<TableName> created_;
  std::set<TableName> twins_;
  Misfits misfits_;
  bool committed_ = false;
};

}  // namespace

SubscriptionSet plan_set(Source& source, const SubscribeRequest& request,
                         const std::optional<SubscriptionSet>& old_set) {
  const SourceProgress progress = source_identity(source, request, old_set);
  SubscriptionSet set = old_set.value_or(SubscriptionSet{
      .name = request.set, .qualifier = request.qualifier.value_or(kDefaultQualifier)});
  if (!set.has_captured_member && !request.tables.refresh_only) {
    set.source_id = progress.source_id;
    set.source_epoch = progress.epoch;
  }
  if (request.qualifier.value_or(set.qualifier) != set.qualifier) {
    throw UsageError("set {} exists, with the qualifier {}. Choose another name with --set.",
                     set.name, set.qualifier);
  }
  if (set.source_id != progress.source_id) {
    throw UsageError(
        "set {0} reads another source, {1}. Choose another name with --set, or move it to "
        "this source with 'synchpoint-apply refresh'.",
        set.name, set.source_address);
  }
  if (!old_set || Address(set.source_address).database() != request.source.database()) {
    if (const auto problem = source.place_problem()) throw UsageError("{}", *problem);
  }
  set.remember_source(source.connection->address());
  set.allow_expiry = set.allow_expiry || request.allow_expiry;
  set.fire_triggers = set.fire_triggers || request.fire_triggers;
  set.whole_schema = set.whole_schema || request.whole_schema;
  if (request.whole_schema && source.is_feed())
    throw UsageError("--whole-schema needs the source's own tables, and set {} reads CCDs",
                     set.name);
  return set;
}

void store_plans(Source& source, Target& target, const SubscribeRequest& request,
                 std::vector<MemberPlan>& plans, const std::function<void()>& write_settings) {
  Subscriber subscriber(source, target, request);
  subscriber.adopt(std::move(plans), write_settings);
  subscriber.store();
  plans = subscriber.take_plans();
}

std::vector<MemberPlan> store_members(Source& source, Target& target,
                                      const SubscribeRequest& request,
                                      const std::vector<Registration>& registrations) {
  Subscriber subscriber(source, target, request);
  subscriber.plan(registrations);
  subscriber.store();
  std::vector<MemberPlan> plans = subscriber.take_plans();
  open_way_back(target, request.set, plans);
  return plans;
}

}  // namespace synchpoint::apply
