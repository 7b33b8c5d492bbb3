#include "apply/set/identity.hpp"

#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/control/layout.hpp"
#include "common/control/place.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

// A report that finds a stranger's number adds to the score, and any other takes 1 from it.
constexpr int64_t kStrangerScore = 2;
constexpr int64_t kRivalScore = 3;
constexpr int64_t kHighestScore = 6;
// The number that `new-id` leaves in the original's row, which clears that one's score.
constexpr int64_t kNoReport = 0;

void warn(Target& target, SubscriptionSet set, const std::string& message) {
  log::warning("set {}: {}", set.name, message);
  set.status = SetStatus::Succeeded;
  target.control.add_trail(set, {.message = message});
}

// The copy holds back just what the original does, until its next cycle says how far it is.
void copy_prune_rows(Connection& source, const std::string& set_name, const Reader& from,
                     const std::string& new_id) {
  constexpr const char* kMember =
      "apply_qual, set_name, target_owner, target_table, member_number, table_number, "
      "source_owner, source_table, synchpoint, synchtime, kept_synchpoint";
  const ControlTables control(source);
  const std::string id = source.dialect().literal(new_id);
  const std::string rows = "WHERE target_server = ? AND set_name = ?";
  constexpr const char* kSet =
      "apply_qual, set_name, target_label, synchpoint, synchtime, load_tracer, report_time";
  Transaction transaction(source);
  for (const auto& [table, columns] : {std::pair{"prune_set", kSet}, {"pruncntl", kMember}}) {
    control.execute(
        fmt::format("INSERT INTO {{{0}}} (target_server, {1}) SELECT {2}, {1} FROM {{{0}}} {3}",
                    table, columns, id, rows),
        {from.target_id, set_name});
  }
  control.update("prune_set",
                 {{"target_label", from.target_label}, {"report_time", current_time()}},
                 {{"target_server", new_id}, {"set_name", set_name}});
  control.update("prune_set", {{"report_number", kNoReport}},
                 {{"target_server", from.target_id}, {"set_name", set_name}});
  transaction.commit();
}

}  // namespace

void report_to_source(Target& target, const SubscriptionSet& set, Source& source) {
  const ControlTables here(target.store());
  const ControlTables there(source.store());
  const ControlTables::Assignments key{{"set_name", set.name}};
  const ControlTables::Assignments reader{{"target_server", target.reader(set).target_id},
                                          key.front()};
  const RowBatch own = here.query(
      "SELECT r.report_number, r.rival_score, s.expiry_minutes FROM {subs_set} s LEFT JOIN "
      "{subs_report} r ON r.set_name = s.set_name WHERE s.set_name = ? AND s.whos_on_first = 'S'",
      {set.name});
  if (own.empty() || source.control->progress().source_id != set.source_id) return;
  const RowBatch known = there.select("prune_set", "report_number, expire_time", reader);
  if (known.empty()) return;

  Fields fields(own[0]);
  const int64_t own_number = fields.integer();
  const int64_t old_score = fields.integer();
  const int64_t known_number = Fields(known[0]).integer();
  const int64_t number = std::max(own_number, known_number) + 1;
  const bool is_overtaken = known_number > own_number;
  const int64_t score =
      known_number == kNoReport
          ? 0
          : std::clamp<int64_t>(old_score + (is_overtaken ? kStrangerScore : -1), 0, kHighestScore);
  ControlTables::Assignments values{{"report_number", number}, {"rival_score", score}};
  if (here.update("subs_report", values, key) == 0) {
    values.push_back(key.front());
    here.insert("subs_report", values);
  }
  there.update("prune_set",
               {{"report_number", number},
                {"target_label", target.connection->address().label()},
                {"report_time", current_time()},
                {"expiry_minutes", own[0][2]},
                {"expire_time", std::nullopt}},
               reader);

  if (known[0][1])
    warn(target, set, "it had expired. Members that have missed changes are refreshed.");
  if (is_overtaken && score >= kRivalScore) {
    if (old_score < kRivalScore) warn(target, set, rival_problem(set.name));
  } else if (is_overtaken) {
    warn(
        target, set,
        "its source has had later reports than this target has made, so it was restored or "
        "copied. If it is a copy and the original still runs, run 'synchpoint-apply new-id' here.");
  }
}

Strings sets_with_rivals(Connection& target) {
  return target.query_column(
      ControlTables(target).expand("SELECT set_name FROM {subs_report} WHERE rival_score >= ?"),
      {kRivalScore});
}

std::string rival_problem(const std::string& set_name) {
  return fmt::format(
      "another target runs set {} under the same id, so one is a copy of the other, and the slower "
      "may be refreshed again and again. Run the command new-id with the copy as --target.",
      set_name);
}

bool may_be_a_copy(Target& target, const SubscriptionSet& set, Source& source) {
  const auto last_report = [](Connection& database, const char* table,
                              const ControlTables::Assignments& key) {
    return Fields(ControlTables(database).select(table, "max(report_number)", key)[0]).integer();
  };
  if (place_problem(target.store(), Side::Target)) return true;
  if (source.control->progress().source_id != set.source_id) return false;
  // The source's first, since a daemon here writes that last.
  const int64_t known =
      last_report(source.store(), "prune_set",
                  {{"target_server", target.control.target_id()}, {"set_name", set.name}});
  return known > last_report(target.store(), "subs_report", {{"set_name", set.name}}) ||
         contains(sets_with_rivals(target.store()), set.name);
}

void accept_move(const Address& address) {
  const Target target(address);
  target.require_control_tables();
  Connection& connection = target.store();
  Transaction transaction(connection);
  claim_place(connection, Side::Target);
  if (any_of(target.control.sets(), &SubscriptionSet::has_replicas))
    claim_place(connection, Side::Source);
  transaction.commit();
  fmt::print("{} is now the place of this target. Run no Apply at the old one.\n", address.label());
}

void give_new_id(const Address& address, const std::optional<Address>& given_source) {
  QuietTarget quiet(address);
  Target& target = quiet.target;
  std::vector<std::pair<const SubscriptionSet*, Source>> readers;
  for (const SubscriptionSet& set : quiet.sets) {
    if (set.has_replicas()) {
      throw UsageError(
          "set {} has replicas, whose waiting changes the master would get from both the original "
          "and its copy. Delete the copy, and subscribe a new database in its place.",
          set.name);
    }
    if (!set.has_captured_member) continue;
    const Source& source =
        readers.emplace_back(&set, Source(set, address_of_source(set, given_source))).second;
    if (source.control->progress().source_id != set.source_id) {
      throw UsageError("{} is no longer the source of set {}. Give that with --source.",
                       source.connection->address().label(), set.name);
    }
  }
  const std::string new_id = random_token();
  for (auto& [set, source] : readers)
    copy_prune_rows(source.store(), set->name, {target.control.target_id(), address.label()},
                    new_id);
  const ControlTables control(target.store());
  Transaction transaction(target.store());
  control.update("target", {{"target_id", new_id}}, {});
  control.remove("subs_report", {});
  claim_place(target.store(), Side::Target);
  transaction.commit();
  fmt::print(
      "{} now has the id {}. Its sources keep changes for the old one too, as the original's.\n",
      address.label(), new_id);
}

}  // namespace synchpoint::apply
