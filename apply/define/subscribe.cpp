#include <filesystem>

#include "apply/define/commands.hpp"
#include "apply/define/selection.hpp"
#include "apply/define/subscriber.hpp"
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

void warn_if_password_is_needed(const Address& source) {
  if (!source.holds_password() && !source.separate_password()) return;
  try {
    connect(Address(source.label()));
  } catch (const Error&) {
    log::warning(
        "the set remembers {} without its password. Put that in ~/.pgpass or ~/.my.cnf, or give "
        "each run "
        "--source, SYNCHPOINT_SOURCE or --config.",
        source.label());
  }
}

void print(const std::string& set_name, const MemberPlan& plan) {
  for (const std::string& warning : plan.warnings) log::warning("{}", warning);
  const char* remapped = plan.member.form.complete ? "mapped anew, to be refreshed" : "mapped anew";
  const char* outcome = plan.create_table ? "created"
                        : plan.is_new()   ? "existing"
                        : plan.remapped() ? remapped
                                          : "subscribed already";
  const char* role = !plan.member.ccd_registration ? ""
                     : plan.member.form.complete   ? "; a source for other sets"
                                                   : "; its internal CCD";
  const auto& filter = plan.member.filter;
  const std::string kept =
      !plan.is_new() && !plan.refiltered && filter ? "; still where " + *filter : "";
  const std::string resolver =
      plan.member.form.is_replica() ? "; resolver " + plan.member.resolver.name() : "";
  fmt::print("set {}: {} -> {} ({}{}{}{})\n", set_name, to_string(plan.member.source),
             to_string(plan.member.target), outcome, kept, resolver, role);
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
  Source source(request.source, SourceUse::rows());
  const std::vector<Registration> registrations = select_registrations(source, request.tables);
  NewFileGuard new_file(request.target);
  Target target(request.target, IfMissing::Create);
  const auto definitions =
      await_lock(*target.connection, kDefinitionsLock, std::chrono::seconds(30));
  if (!definitions) {
    new_file.keep();
    throw TryLater("another subscribe is at work on {}. Try again when it ends.",
                   request.target.label());
  }
  const auto lock = target.await_set(request.set);
  if (open_control_tables(*target.connection, Side::Target))
    new_file.keep();  // another made it first
  const std::vector<MemberPlan> plans = store_members(source, target, request, registrations);
  new_file.keep();
  for (const MemberPlan& plan : plans) print(request.set, plan);
  warn_if_password_is_needed(request.source);
  return map_to(plans, [](const MemberPlan& plan) { return plan.member.target; });
}

}  // namespace synchpoint::apply
