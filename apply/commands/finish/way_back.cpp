#include "apply/commands/finish/way_back.hpp"

#include <set>

#include "apply/commands/sets/removal.hpp"
#include "apply/commands/sets/target_file.hpp"
#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/mapping/unregistered.hpp"
#include "apply/schema/keeper.hpp"
#include "apply/subscribe/rights.hpp"
#include "apply/subscribe/subscriber.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"
#include "common/control/layout.hpp"
#include "common/control/rule.hpp"
#include "common/source/installation.hpp"
#include "common/source/registering.hpp"
#include "common/source/rules.hpp"

namespace synchpoint::apply {
namespace {

// The old database's set of that name.
std::optional<SubscriptionSet> namesake_at(Target& old_database, const std::string& name) {
  if (!open_control_tables(*old_database.connection, Side::Target)) return std::nullopt;
  const std::vector<SubscriptionSet> sets = old_database.control.sets();
  const SubscriptionSet* set = find_by(sets, &SubscriptionSet::name, name);
  return set == nullptr ? std::nullopt : std::optional(*set);
}

bool is_unused(const std::optional<SubscriptionSet>& set) {
  return set && set->is_way_back && !set->synchpoint;
}

class WayBack {
 public:
  WayBack(ChosenSet& ending, const Address& old_database)
      : ending_(ending),
        old_(old_database),
        new_(ending.target.connection->address(), SourceUse::rows()),
        capture_(capture::open_source(new_.connection->address())),
        request_{.source = new_.connection->address(),
                 .target = old_database,
                 .set = ending.set.name,
                 .qualifier = ending.set.qualifier,
                 .whole_schema = ending.set.whole_schema,
                 .is_way_back = true} {
    for (const Member& member : ending.chosen) {
      if (member.state != MemberState::Dropped && member.is_plain_copy()) copies_.push_back(member);
    }
    choose_tables();
  }

  // Plans it as a refresh-only set, which needs no registrations.
  void check() {
    Misfits misfits;
    if (const auto set = namesake_at(old_, request_.set); set && !is_unused(set))
      misfits.add(fmt::format("{} has a set named {} already", request_.target.label(), set->name));
    misfits.check([&] {
      for (const capture::Finding& finding : plan_registration().findings) {
        if (finding.severity == capture::Finding::Severity::Error) misfits.add(finding.text);
        if (finding.severity == capture::Finding::Severity::Warning)
          log::warning("for the way back: {}", finding.text);
      }
    });
    std::vector<Registration> tables;
    for (const Member& copy : copies_) {
      misfits.check([&] {
        Registration table = describe_unregistered(new_, copy.target);
        request_.tables.presets.push_back(reverse(copy, table));
        tables.push_back(std::move(table));
      });
    }
    request_.tables.refresh_only = request_.replace = true;
    const std::vector<MemberPlan> plans = plan_members(new_, old_, request_, tables, {}, misfits);
    check_target_rights(old_, open_control_tables(*old_.connection, Side::Target), plans, misfits);
    if (const auto obstacle = obstacle_to_quiet(old_, map_to(copies_, &Member::source)))
      misfits.add(*obstacle);
    if (misfits.empty()) return;
    throw UsageError("there can be no way back:\n  {}", join(misfits.problems(), "\n  "));
  }

  void subscribe() {
    register_tables();
    fault_point("cutover-after-register");
    new_.put_to({});
    const Registrations registered = read_whole_register(*new_.connection);
    std::vector<Registration> tables;
    for (const Member& copy : copies_) {
      tables.push_back(*find_registration(registered, copy.target));
      request_.tables.presets.push_back(reverse(copy, tables.back()));
    }
    request_.already_loaded = true;
    NewFileGuard file(request_.target);
    const auto definitions = lock_definitions(old_, file);
    const auto lock = old_.await_set(request_.set);
    store_members(new_, old_, request_, tables);
    file.keep();
    // Where triggers capture, the start is when this is done, and not when it was asked for.
    new_.control->gather_changes();
  }

 private:
  // The copies, and the tables that are made beside them later.
  void choose_tables() {
    TableSelection& selection = request_.tables.selection;
    std::set<std::string> schemas;
    for (const Member& copy : copies_) schemas.insert(copy.target.schema);
    selection.all = schemas.contains("");
    for (const std::string& schema : selection.all ? std::set<std::string>() : schemas)
      selection.match.push_back(quote(schema) + ".*");
    Rule others;
    const std::vector<TableName> views = new_.engine->views();
    for (const TableName& table : new_.engine->readable_tables()) {
      if (schemas.contains(table.schema) && !contains(views, table) &&
          find_by(copies_, &Member::target, table) == nullptr)
        others.exclude(table);
    }
    selection.exclude = others.excluded;
  }

  capture::RegisterPlan plan_registration() {
    const auto spelt = [](const Member& copy) {
      return copy.target.schema.empty() ? quote(copy.target.table) : quote(copy.target);
    };
    return capture::plan_request(capture_, {.selection = {.tables = map_to(copies_, spelt)}});
  }

  void register_tables() {
    const auto lock = capture::lock_definitions(*capture_.connection);
    capture::RegisterPlan plan = plan_registration();
    // check() has told of the others.
    std::erase_if(plan.findings, [](auto& finding) {
      return finding.severity != capture::Finding::Severity::Error;
    });
    for (const std::string& line : capture::carry_out(capture_, std::move(plan), [this] {
           return capture::save_rules(*capture_.connection, {request_.tables.selection});
         }))
      log::debug("at the new database: {}", line);
  }

  // Each column goes back to the one that it came from.
  Preset reverse(const Member& copy, const Registration& table) const {
    const Mapping forth = live_columns(ending_.target.control.mapping(request_.set, copy.id()));
    const auto is_computed = [](const MappedColumn& mapped) {
      return mapped.source_name && !mapped.is_plain();
    };
    if (any_of(forth, is_computed))
      throw UsageError("{} has columns that expressions fill, which cannot be undone",
                       to_string(copy.target));
    const TargetTypes& engine = ending_.target.types;
    Preset preset{{.target = copy.source}};
    if (copy.source.table == copy.target.table) preset.member.target_prefix = "";
    for (MappedColumn& back : default_mapping({}, table)) {
      const MappedColumn* came = find_by(
          forth, [&](auto& each) { return engine.fold_column(each.target_name); },
          engine.fold_column(back.target_name));
      if (came != nullptr && came->source_name) {
        back.target_name = *came->source_name;
        preset.mapping.push_back(std::move(back));
      } else {
        preset.member.excluded_columns.push_back({back.column_id.value_or(0), back.target_name});
      }
    }
    return preset;
  }

  ChosenSet& ending_;
  Target old_;
  Source new_;
  capture::Source capture_;
  SubscribeRequest request_;
  std::vector<Member> copies_;
};

}  // namespace

void check_way_back(ChosenSet& ending, const Address& old_database) {
  WayBack(ending, old_database).check();
}

void subscribe_way_back(ChosenSet& ending, const Address& old_database) {
  WayBack(ending, old_database).subscribe();
}

bool has_yet_to_run(const SetChoice& way_back) {
  Target old_database(way_back.target);
  return is_unused(namesake_at(old_database, way_back.set));
}

void abandon_way_back(const SetChoice& way_back) {
  if (!has_yet_to_run(way_back)) return;
  ChosenSet found(way_back);
  Source source(found.set, way_back.source);
  remove_members(found, &source, [&found] { found.target.control.remove_set(found.set.name); });
  log::warning(
      "an unfinished way back is removed, but its tables stay registered. If you give it up, run: "
      "synchpoint-capture uninstall --source {}",
      shell_word(source.connection->address().label()));
}

void activate_way_back(const SetChoice& way_back) {
  if (!has_yet_to_run(way_back)) return;
  ChosenSet found(way_back);
  LockedSet set{found.target, found.set, found.chosen};
  if (found.set.whole_schema && !found.set.active) {
    Source source(found.set, way_back.source);
    remember_schema(source, set);
  }
  quieten_objects(set);
  found.target.control.save_active(set.name(), true);
}

}  // namespace synchpoint::apply
