// `define` plans the whole file first, under the set's lock, and then takes up to three steps:
//   1. It removes the members whose tables others are to have.
//   2. It stores all that is new or changed, in one transaction.
//   3. It removes the other members that the file lacks.
// A crash between two steps leaves a set that runs, and the same command does the rest.
#include <filesystem>
#include <fstream>
#include "apply/commands/definition/commands.hpp"
#include "apply/commands/definition/member_part.hpp"
#include "apply/commands/definition/plan.hpp"
#include "apply/commands/definition/stored.hpp"
#include "apply/commands/sets/commands.hpp"
#include "apply/commands/sets/removal.hpp"
#include "apply/commands/sets/target_file.hpp"
#include "apply/replica/outbox.hpp"
#include "apply/set/identity.hpp"
#include "apply/subscribe/replicas.hpp"
#include "apply/subscribe/subscriber.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/file_descriptor.hpp"
#include "common/base/log.hpp"
#include "common/control/left_out.hpp"
#include "common/control/rule.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

// What the command line says for every member. The definition takes its set and source from that.
SubscribeRequest settle_names(const DefineRequest& request, Definition& definition) {
  Part& set = definition.set;
  const std::optional<std::string> name = request.set ? request.set : set.text("name");
  if (!name) throw error_at(request.path, set.line(), "give the [set] a name, or use --set");
  require_valid_label(*name);
  if (!request.source && !set.text("source"))
    throw error_at(request.path, set.line(), "give the [set] a source, or use --source");
  SubscribeRequest base{
      .source = request.source ? *request.source : Address(set.text("source").value()),
      .target = request.target,
      .set = *name,
      .replace = request.replace,
      .already_loaded = request.already_loaded,
      .fire_triggers = set.is_on("fire-triggers"),
      .whole_schema = set.is_on("whole-schema")};
  if (const auto filed = set.text("distribution"); filed && base.source.distribution() == nullptr) {
    const Address distribution(*filed);
    base.source.set_distribution(&distribution);
  }
  if (base.target.control() == nullptr) base.target.set_control(control_beside(base.source));
  set.erase("distribution");
  set.add("distribution", distribution_label(base.source));
  for (const auto& [key, value] : {std::pair{"name", *name}, {"source", base.source.label()}}) {
    set.erase(key);
    set.add(key, value);
  }
  return base;
}

// Spells their patterns as they are stored, and puts them in the order in which they are tried.
void settle_rules(const SubscribeRequest& base, Definition& definition) {
  for (Part& rule : definition.rules) {
    TableSelection selection;
    definition.within(rule, [&] { selection = member_request(rule, base).tables.selection; });
    for (const auto& [key, patterns] :
         {std::pair{"match", selection.match}, {"exclude", selection.exclude}}) {
      rule.erase(key);
      for (const std::string& pattern : patterns) rule.add(key, pattern);
    }
  }
  std::sort(
      definition.rules.begin(), definition.rules.end(),
      [](const Part& one, const Part& other) { return one.text("match") < other.text("match"); });
}

void require_consent(const DefinitionPlan& plan, bool accepts_gaps) {
  Strings names;
  for (const Removal& removal : plan.removals) {
    const Member& member = removal.member;
    if (member.keeps_changes() || member.kind->uploads() || !removal.readers.empty())
      names.push_back(to_string(member.target));
  }
  if (names.empty() || accepts_gaps) return;
  throw UsageError(
      "the file removes {}, or makes {} anew. No refresh could make up for the changes that a "
      "history, an archive or a replica then misses, and the sets that read a CCD would stop. If "
      "that is meant, add --accept-gap.",
      join(names, ", "), names.size() == 1 ? "it" : "them");
}

// Returns whether it changes anything.
bool print_plan(const DefinitionPlan& plan, const Definition& definition) {
  for (const std::string& warning : plan.warnings) log::warning("{}", warning);
  for (const MemberChange& change : plan.changes) {
    for (const std::string& warning : change.plan.warnings) log::warning("{}", warning);
  }
  const std::string steps = describe_plan(plan, definition);
  if (steps.empty()) fmt::print("set {}: nothing to change\n", *definition.set.text("name"));
  fmt::print("{}", steps);
  return !steps.empty();
}

class Definer {
 public:
  Definer(Source& source, const Definition& definition, const SubscribeRequest& base)
      : source_(source),
        definition_(definition),
        base_(base),
        new_file_(base.target),
        found_(base.target, IfMissing::Create),
        definitions_(lock_definitions(found_.target, new_file_)) {
    found_.lock = found_.target.await_set(base.set);
    found_.target.session.ask_for_triggers(base.fire_triggers);
  }

  void run(bool accepts_gaps) {
    const DefinitionPlan plan = plan_definition(source_, found_.target, definition_, base_);
    require_consent(plan, accepts_gaps);
    if (choose(plan, false)) {
      require_own_rows_at_source();
      require_uploads();
    }
    DefinitionPlan rest = plan;
    if (choose(plan, true)) {
      remove_chosen();
      fault_point("define-after-removal");
      // What the removed members held is free now, such as a CCD's place in the register.
      rest = plan_definition(source_, found_.target, definition_, base_);
    }
    std::vector<MemberPlan> plans = map_to(rest.changes, &MemberChange::plan);
    const bool has_work = !describe_plan(rest, definition_).empty();
    if (has_work) store(rest, plans);
    new_file_.keep();
    // Before the old ones go: with the last replica its Capture would, and the positions with it.
    complete_replicas(rest, plans);
    if (choose(rest, false)) remove_chosen();
    print_plan(plan, definition_);
    if (has_work) warn_if_password_is_needed(base_.source);
  }

 private:
  // Returns whether there are any.
  bool choose(const DefinitionPlan& plan, bool only_in_the_way) {
    std::vector<MemberId> ids;
    for (const Removal& removal : plan.removals) {
      if (removal.clears_the_way || !only_in_the_way) ids.push_back(removal.member.id());
    }
    if (ids.empty()) return false;
    found_.set = found_.target.control.require_set(base_.set);
    found_.chosen.clear();
    found_.others.clear();
    for (Member& member : found_.target.control.members(base_.set))
      (contains(ids, member.id()) ? found_.chosen : found_.others).push_back(std::move(member));
    return true;
  }

  void require_own_rows_at_source() {
    if (!found_.set.has_captured_member || !may_be_a_copy(found_.target, found_.set, source_))
      return;
    throw UsageError(
        "the source's rows for set {} may be another target's, since this one was restored or "
        "copied. Give a copy a new-id first. At the original let the set run.",
        base_.set);
  }

  void require_uploads() const {
    try {
      require_uploaded(found_);
    } catch (const UsageError& error) {
      throw UsageError("{} That is a flag of the command unsubscribe.", error.what());
    }
  }

  void remove_chosen() {
    remove_members(found_, found_.set.has_captured_member ? &source_ : nullptr);
  }

  void store(const DefinitionPlan& plan, std::vector<MemberPlan>& plans) {
    Target& target = found_.target;
    SubscribeRequest request = base_;
    request.tables.refresh_only = !plan.reads_changes();
    for (MemberPlan& each : plans) each.warnings.clear();  // they are printed with the plan
    store_plans(source_, target, request, plans,
                [&] { save_settings(target, plan.old, definition_); });
    const SubscriptionSet set = target.control.require_set(base_.set);
    if (!plan.old_set || plan.old_set->qualifier == set.qualifier) return;
    if (set.has_captured_member) relabel_reader(source_.store(), target.reader(set));
    if (plan.old_set->has_replicas()) relabel_reader(target.store(), master_reader(set));
  }

  // For the unchanged ones too, since an earlier command may have ended before this.
  void complete_replicas(const DefinitionPlan& plan, std::vector<MemberPlan>& plans) {
    for (const Member& member : plan.unchanged) {
      if (member.uploads()) plans.push_back({.member = member, .old_mapping = Mapping()});
    }
    open_way_back(found_.target, base_.set, plans);
    for (const MemberPlan& each : plans) {
      for (const std::string& warning : each.warnings) log::warning("{}", warning);
    }
  }

  Source& source_;
  const Definition& definition_;
  const SubscribeRequest& base_;
  NewFileGuard new_file_;
  ChosenSet found_;
  std::unique_ptr<Lock> definitions_;
};

// It might be the target itself.
void require_replaceable(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return;
  std::string start(64, ' ');
  std::ifstream(path).read(start.data(), static_cast<std::streamsize>(start.size()));
  if (contains(start, '\0'))
    throw UsageError("{} exists, and is no UTF-8 text. Give --to another name.", path);
}

void write_file(const std::string& path, const std::string& text) {
  std::ofstream file(path);
  if (!file) throw UsageError("cannot write {}: {}", path, last_system_error());
  if (!(file << text << std::flush))
    throw Failure("cannot write {}: {}", path, last_system_error());
}

}  // namespace

void define(const DefineRequest& request) {
  Definition definition = read_definition(request.path);
  const SubscribeRequest base = settle_names(request, definition);
  settle_rules(base, definition);
  Source source(base.source, SourceUse::rows());
  if (!request.dry_run) return Definer(source, definition, base).run(request.accepts_gaps);
  const StandIn stand_in(base.target);
  Target target(stand_in.address(), IfMissing::Create);
  const DefinitionPlan plan = plan_definition(source, target, definition, base);
  if (print_plan(plan, definition)) fmt::print("This was a dry run: nothing has changed.\n");
  require_consent(plan, request.accepts_gaps);
}

void export_definition(const Address& target, const std::string& set_name,
                       const std::optional<std::string>& path) {
  if (path) require_replaceable(*path);
  Target opened(target);
  opened.require_control_tables();
  const Transaction snapshot(*opened.connection, Access::Snapshot);
  const SubscriptionSet set = opened.control.require_set(set_name);
  std::vector<Member> members = opened.control.members(set.name);
  // Not by the target's collation, so that every engine gives the same file.
  std::sort(members.begin(), members.end(), [](const Member& one, const Member& other) {
    return std::tie(one.source, one.target.table, one.target.schema) <
           std::tie(other.source, other.target.table, other.target.schema);
  });
  Definition definition = read_stored(opened, set, members);
  // Otherwise the rules would take them in at another target.
  for (const auto& entry : LeftOutRows::waiting_for(opened.store(), set.name).read()) {
    for (Part& part : definition.rules) {
      Rule rule{part.text("match").value(), part.all("exclude")};
      if (!rule.covers(entry.first)) continue;
      rule.exclude(entry.first);
      part.add("exclude", rule.excluded.back());
    }
  }
  const std::string text = to_text(definition);
  if (path) return write_file(*path, text);
  fmt::print("{}", text);
}

}  // namespace synchpoint::apply
