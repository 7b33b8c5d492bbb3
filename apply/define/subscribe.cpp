#include <filesystem>

#include "apply/define/commands.hpp"
#include "apply/define/member_planner.hpp"
#include "apply/member/target_ddl.hpp"
#include "common/control/layout.hpp"
#include "common/log.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kLongestSetName = 128;

// Takes a SQLite file away again if the command that made it fails.
class NewFileGuard {
 public:
  explicit NewFileGuard(const Address& target) {
    if (target.scheme() == Address::Scheme::Sqlite && !std::filesystem::exists(target.location())) {
      path_ = target.location();
    }
  }
  ~NewFileGuard() {
    if (path_.empty()) return;
    std::error_code ignored;
    for (const char* suffix : {"", "-wal", "-shm", "-synchpoint.lock"})
      std::filesystem::remove(path_ + suffix, ignored);
  }
  NewFileGuard(const NewFileGuard&) = delete;
  NewFileGuard& operator=(const NewFileGuard&) = delete;

  void keep() { path_.clear(); }

 private:
  std::string path_;
};

class Subscriber {
 public:
  Subscriber(Source& source, Target& target, const SubscribeRequest& request)
      : source_(source),
        target_(target),
        request_(request),
        installed_(open_control_tables(*target.connection, Side::Target)) {}

  void plan(const std::vector<Registration>& registrations) {
    std::map<std::string, std::vector<Member>> members;
    for (const SubscriptionSet& set :
         installed_ ? target_.control.sets() : std::vector<SubscriptionSet>()) {
      members[set.name] = target_.control.members(set.name);
      if (set.name == request_.set) old_set_ = set;
    }
    plan_set();
    plans_ = plan_members(source_, target_, request_, registrations, members);
    require_same_uncaptured_source(members[request_.set]);
  }

  // The source's rows are written before the target commits, so that a refusal at either end leaves
  // nothing. If only the target commits, the first cycle writes them.
  void store() {
    try {
      DdlTransaction transaction(target_);
      make_tables();
      transaction.end_of_ddl();
      write_control_rows();
      Transaction at_source(*source_.connection);
      enrol();
      transaction.commit();
      committed_ = true;
      at_source.commit();
    } catch (const Error& error) {
      if (!committed_ && !target_.engine->ddl_is_transactional()) drop_new_tables();
      if (error.code() != ExitCode::Failed || committed_) throw;
      throw UsageError("{} refuses the subscription: {}", request_.target.label(), error.what());
    }
  }

  std::vector<TableName> targets() const {
    return map_to(plans_, [](const MemberPlan& plan) { return plan.member.target; });
  }

  void print() const {
    for (const MemberPlan& plan : plans_) {
      for (const std::string& warning : plan.warnings) log::warning("{}", warning);
      const char* outcome = plan.create_table ? "created"
                            : plan.is_new()   ? "existing"
                            : plan.remapped() ? "mapped anew, to be refreshed"
                                              : "subscribed already";
      fmt::print("set {}: {} -> {} ({})\n", set_.name, to_string(plan.member.source),
                 to_string(plan.member.target), outcome);
    }
  }

 private:
  // Empty for a set that reads no changes, and for a source without control tables.
  SourceProgress source_identity() const {
    const bool reads_changes =
        !request_.tables.refresh_only || (old_set_ && old_set_->has_captured_member);
    return reads_changes && open_control_tables(*source_.connection, Side::Source)
               ? source_.control.progress()
               : SourceProgress();
  }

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

  void plan_set() {
    const SourceProgress progress = source_identity();
    set_ = old_set_.value_or(SubscriptionSet{
        .name = request_.set, .qualifier = request_.qualifier.value_or(kDefaultQualifier)});
    if (!set_.has_captured_member && !request_.tables.refresh_only) {
      set_.source_id = progress.source_id;
      set_.source_epoch = progress.epoch;
    }
    if (request_.qualifier.value_or(set_.qualifier) != set_.qualifier) {
      throw UsageError("set {} exists, with the qualifier {}. Choose another name with --set.",
                       set_.name, set_.qualifier);
    }
    if (set_.source_id != progress.source_id) {
      throw UsageError(
          "set {0} reads another source, {1}. Choose another name with --set, or move it to "
          "this source with 'synchpoint-apply refresh --set {0} --source URL'.",
          set_.name, set_.source_address);
    }
    set_.source_address = request_.source.label();
  }

  void make_tables() {
    if (!installed_) {
      target_.engine->create_schema(target_.connection->dialect().control_table("target").schema);
      target_.control.install();
    }
    for (MemberPlan& plan : plans_) {
      if (plan.create_table) {
        create_target_table(source_, target_, plan.member, plan.mapping, plan.registration);
        created_.push_back(plan.member.target);
      } else if (plan.remapped()) {
        if (plan.member.created_target) {
          provide_types(source_, target_, plan.member, plan.mapping);
          alter_target_table(target_, plan.member, *plan.old_mapping, {plan.mapping},
                             plan.member.owns_rows);
        }
        check_target_table(target_, plan);
      }
    }
  }

  void write_control_rows() {
    TargetControl& control = target_.control;
    if (old_set_) {
      control.fence(*old_set_);
      control.save_source(set_);
    } else {
      control.insert_set(set_);
    }
    if (request_.sleep_minutes || request_.event_name) {
      const bool by_interval = request_.sleep_minutes > 0 || !request_.event_name;
      control.save_timing(
          set_.name, {by_interval ? request_.sleep_minutes : std::nullopt, request_.event_name});
    }
    for (MemberPlan& plan : plans_) {
      if (plan.is_new()) control.insert_member(set_, plan.member);
      if (!plan.is_new()) control.save_choices(set_.name, plan.member);
      if (!plan.is_new()) control.save_member(set_.name, plan.member);
      if (plan.is_new() || plan.remapped())
        control.save_mapping(set_, plan.member.target, plan.mapping);
    }
  }

  void enrol() {
    if (request_.tables.refresh_only) return;
    try {
      const auto rows =
          source_.control.enrol(target_.reader(set_), target_.control.members(set_.name));
      for (const MemberPlan& plan : plans_) {
        if (plan.is_new()) source_.control.request_start(rows.at(plan.member.target).map_id);
      }
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Denied) throw;
      throw UsageError("{}. {}", error.what(), source_.engine->how_to_grant_rights());
    }
  }

  void drop_new_tables() {
    try {
      for (const TableName& table : created_)
        target_.connection->execute("DROP TABLE " + quote(table));
      if (!installed_) target_.control.drop_tables();
    } catch (const DatabaseError& error) {
      if (!created_.empty())
        log::warning("some new, empty tables stay at the target: {}", error.what());
    }
  }

  Source& source_;
  Target& target_;
  const SubscribeRequest& request_;
  bool installed_;
  std::optional<SubscriptionSet> old_set_;
  SubscriptionSet set_;
  std::vector<MemberPlan> plans_;
  std::vector<TableName> created_;
  bool committed_ = false;
};

void warn_if_password_is_needed(const Address& source) {
  if (!source.holds_password() && !source.separate_password()) return;
  try {
    connect(Address(source.label()));
  } catch (const Error&) {
    log::warning(
        "the set remembers {} without its password. Put that in ~/.pgpass, or give each run "
        "--source, SYNCHPOINT_SOURCE or --config.",
        source.label());
  }
}

}  // namespace

std::vector<TableName> subscribe(const SubscribeRequest& request) {
  for (const std::string& name : {request.set, request.qualifier.value_or(kDefaultQualifier),
                                  request.event_name.value_or("")}) {
    if (name.size() <= kLongestSetName && trim(name) == name) continue;
    throw UsageError(
        "a set, a qualifier or an event has at most {} bytes, and no blank at either end",
        kLongestSetName);
  }
  Source source(request.source, request.tables.refresh_only ? SourceUse::Rows : SourceUse::Changes);
  const std::vector<Registration> registrations = select_registrations(source, request.tables);
  NewFileGuard new_file(request.target);
  Target target(request.target, IfMissing::Create);
  const auto definitions =
      await_lock(*target.connection, "apply definitions", std::chrono::seconds(30));
  if (!definitions) {
    new_file.keep();
    throw TryLater("another subscribe is at work on {}. Try again when it ends.",
                   request.target.label());
  }
  const auto lock = target.await_set(request.set);
  if (open_control_tables(*target.connection, Side::Target))
    new_file.keep();  // another made it first
  Subscriber subscriber(source, target, request);
  subscriber.plan(registrations);
  subscriber.store();
  new_file.keep();
  subscriber.print();
  warn_if_password_is_needed(request.source);
  return subscriber.targets();
}

}  // namespace synchpoint::apply
