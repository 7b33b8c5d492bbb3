#include "apply/commands/finish/cutover.hpp"

#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <set>

#include "apply/commands/finish/finish.hpp"
#include "apply/commands/finish/standstill.hpp"
#include "apply/commands/finish/way_back.hpp"
#include "apply/commands/sets/commands.hpp"
#include "apply/commands/sets/removal.hpp"
#include "apply/commands/status/health.hpp"
#include "apply/commands/validate/record.hpp"
#include "apply/commands/validate/validation.hpp"
#include "apply/engines/registry.hpp"
#include "apply/schema/keeper.hpp"
#include "apply/store/cutovers.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"
#include "common/control/layout.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {
namespace {

void say(const SetChoice& choice, const std::string& line) {
  fmt::print("set {}: {}\n", choice.set, line);
  std::fflush(stdout);
}

SetChoice way_back_of(const SetChoice& choice, const Address& old_database) {
  return {old_database, choice.target, choice.set};
}

bool has_pressed_enter() {
  pollfd terminal{STDIN_FILENO, POLLIN};
  return poll(&terminal, 1, 0) > 0 && std::getchar() == '\n';
}

void require_no_late_writes(Source& source, const Cutover& cutover, Duration wait) {
  if (source.control->capture_is_running())
    await_tracer(source, source.control->send_tracer(), wait);
  source.control->gather_changes();
  Strings written;
  for (const auto& [id, table] : source.control->registrations()) {
    if (contains(cutover.tables, table.source) && table.cd_new_synchpoint > cutover.synchpoint)
      written.push_back(to_string(table.source));
  }
  if (written.empty()) return;
  throw Failure(
      "{} has been written since the cut-over, and the new database lacks those changes to {}. "
      "Stop whatever writes there. If the application has not moved yet, subscribe the set again "
      "with --already-loaded, and cut over anew. Otherwise carry those changes over by hand.",
      source.connection->address().label(), join(written, ", "));
}

// Step 5.
void hand_over(const SetChoice& choice, Target& target, const Cutover& cutover, Duration wait) {
  const Timestamp began = current_time();
  const Address old_database =
      address_of_source({.source_address = cutover.source_address,
                         .distribution_address = cutover.distribution_address},
                        choice.source);
  const SetChoice way_back = way_back_of(choice, old_database);
  if (capture_is_installed(*connect_source(old_database))) {
    Source source(old_database);
    const Reader reader = target.reader({.name = choice.set});
    // The way back's own writes would look the same. `validate` there finds the others.
    if (!cutover.has_way_back || has_yet_to_run(way_back))
      require_no_late_writes(source, cutover, wait);
    Transaction transaction(source.store());
    for (const Reader& each : {reader, reader.of_cutover()}) source.control->withdraw(each);
    transaction.commit();
  }
  if (!wake_objects(target, choice.set))
    throw Failure(
        "set {} has ended, but the target is not ready. Mend that, and repeat this command.",
        choice.set);
  fault_point("cutover-after-waking");
  if (cutover.has_way_back) activate_way_back(way_back);
  const std::chrono::duration<double> outage = cutover.outage + (current_time() - began);
  const std::string old_label = shell_word(old_database.label());
  say(choice, fmt::format("cut over, with all rows equal. Writes had to stand still for {:.1f} s. "
                          "Start the application on {}",
                          outage.count(), choice.target.label()));
  if (cutover.has_way_back) {
    fmt::print(
        "To keep the old database up to date, run these two:\n"
        "  synchpoint-capture run --source {}\n  synchpoint-apply run --target {}\nTo fall back:\n "
        " {}\n",
        shell_word(choice.target.label()), old_label + " --set " + shell_word(choice.set),
        set_command("cutover", old_database.label(), choice.set));
  }
  fmt::print(
      "Unless other sets read the old database, stop its Capture and run:\n  synchpoint-capture "
      "uninstall --source {}\n",
      old_label);
}

class Switch {
 public:
  Switch(const CutoverRequest& request, SetChoice choice, Target& target)
      : request_(request),
        choice_(std::move(choice)),
        target_(target),
        set_(target.control.require_set(choice_.set)),
        source_(set_, choice_.source),
        standstill_(request.quiet) {}
  Switch(const Switch&) = delete;
  Switch& operator=(const Switch&) = delete;

  ~Switch() {
    try {
      if (is_holding_) release_changes();
    } catch (const Error& error) {
      log::warning("the source keeps its changes for the next cut-over: {}", error.what());
    }
  }

  // Step 1.
  void prepare() {
    require_fit_members();
    if (source_.connection->dialect().is_standby(*source_.connection) && source_.is_distributed())
      throw UsageError(
          "a standby does not show whether writes have stopped, so a cut-over must read the "
          "primary");
    // For the right that it needs.
    source_.engine->has_open_writers(
        source_.is_distributed() ? source_tables()
                                 : std::vector{source_.connection->control_table("regrules")});
    require_whole_schema(request_.is_dry_run ? Occasion::Looking : Occasion::Finishing);
    print_lists(schema_.value());
    if (!source_.control->is_in_use()) has_new_writes();
    if (request_.way_back) {
      ChosenSet found(choice_);
      check_way_back(found, old_database());
    }
    for (const Deadline patience(request_.run.wait); !compare(); catch_up()) {
      if (!compared_.tables.empty()) break;
      if (patience.passed())
        throw TryLater("the tables of set {} cannot be compared just now: {}", set_.name,
                       obstacle_);
    }
    fmt::print("{}", compared_.to_text());
  }

  // Steps 2 to 4.
  Cutover complete() {
    say(choice_, fmt::format("ready. Stop the application's writes now{}.",
                             request_.asks ? ", and then press Enter" : ""));
    bool is_confirmed = !request_.asks;
    bool is_equal = false;
    for (Deadline patience(request_.timeout);; pause_for(Duration(50))) {
      // Looking and comparing write at the source, which must not fail the application's writes.
      const bool is_in_use = source_.control->is_in_use();
      const bool was_written = is_in_use || has_new_writes();
      if (was_written || !is_equal) {
        catch_up();
        is_equal = !is_in_use && compare();
      }
      if (!is_confirmed) {
        is_confirmed = has_pressed_enter();
        patience = Deadline(request_.timeout);
        continue;
      }
      if (!was_written && !standstill_.has_lasted()) continue;
      if (!was_written && std::exchange(is_equal, false)) {
        if (const auto cutover = try_to_end()) return *cutover;
      }
      if (!patience.passed()) continue;
      throw TryLater(
          "set {} is not cut over, and goes on. {}", set_.name,
          is_writing_ ? "A transaction that has written the source's tables is still open. End it, "
                        "and try again."
          : was_written || !standstill_.has_lasted()
              ? "The source's tables are still being written, or its file is in use. Stop the "
                "application, and try again."
              : "Not every table could be compared. Try again.");
    }
  }

 private:
  const Address& old_database() const { return source_.connection->address(); }
  std::vector<Member> members() const { return target_.control.members(choice_.set); }

  void require_fit_members() const {
    if (source_.is_feed() || set_.has_replicas())
      throw UsageError("set {} {}, and only copies of a database's own tables can be cut over to",
                       set_.name, source_.is_feed() ? "reads CCDs" : "has replicas");
    for (const Member& member : members()) {
      if (!member.refresh_only) continue;
      throw UsageError(
          "{} is refresh-only, so there is no telling when its writes have stopped. Register it, "
          "and subscribe it anew without --refresh-only.",
          to_string(member.target));
    }
  }

  // A migration may be under way, so it refuses only for what it has found twice running.
  void require_whole_schema(Occasion occasion) {
    std::string found_before;
    for (const Deadline patience(request_.run.wait);; pause_for(Duration(100))) {
      catch_up(occasion == Occasion::Looking);
      try {
        schema_.reset();
        require_all_tables();
        return finish(occasion);
      } catch (const Error& error) {
        throw_if_stop_requested();
        const std::string found =
            error.what() +
            (schema_ ? join(schema_->entries(), "", &SchemaReport::Entry::name) : "");
        const bool may_pass =
            std::exchange(found_before, found) != found || error.code() == ExitCode::TryLater;
        // A file's new tables are registered only while it is quiet.
        if ((may_pass || source_.control->is_in_use()) && !patience.passed()) continue;
        if (schema_) print_lists(*schema_);
        throw;
      }
    }
  }

  void require_all_tables() {
    std::set<TableName> copied;
    for (const Member& member : members()) {
      if (member.state != MemberState::Dropped && member.is_plain_copy())
        copied.insert(member.source);
    }
    Strings missing;
    for (const SchemaObject& object : schema_reader(*source_.connection)->objects()) {
      if (object.kind == "table" && !copied.contains(object.home.value()) &&
          !any_of(request_.waived, [&](auto& name) { return matches_pattern(*object.home, name); }))
        missing.push_back(to_string(*object.home));
    }
    if (missing.empty()) return;
    throw Failure(
        "set {} has no plain copy of {}. Subscribe each, or leave it behind with --without TABLE.",
        set_.name, join(missing, ", "));
  }

  void catch_up(bool follows_schema = false) const {
    RunRequest run = request_.run;
    run.follows_schema = follows_schema;
    if (const ExitCode code = run_once(run, Goal::Committed); code != ExitCode::Done)
      throw Error(code, fmt::format("set {} cannot catch up, and is not cut over", set_.name));
  }

  void finish(Occasion occasion) {
    using Weight = SchemaReport::Weight;
    SchemaReport& report = schema_.emplace(finish_schema(choice_, occasion));
    report.waive(request_.waived);
    if (report.count(Weight::Missing) + report.count(Weight::Refused) == 0) return;
    throw Failure(
        "set {} is not cut over, since the application would not work as it did. Make "
        "those objects at the target, or go on without each by --without NAME.",
        set_.name);
  }

  // Returns whether all tables are known to be equal.
  bool compare() {
    hold_changes();
    try {
      compared_ = validate(choice_, request_.run.wait, compared_);
    } catch (const TryLater& obstacle) {
      obstacle_ = obstacle.what();
      return false;
    }
    if (compared_.exit_code() != ExitCode::Differences)
      return compared_.exit_code() == ExitCode::Done;
    fmt::print("{}", compared_.to_text());
    record_doubts(choice_.target, compared_);
    throw Error(
        ExitCode::Differences,
        fmt::format("set {} is not cut over, since rows differ. Mend them with: {} --repair",
                    set_.name, set_command("validate", choice_.target.label(), set_.name)));
  }

  // From the last comparison on, or from where the set is before the first.
  void hold_changes() {
    const Reader holder = target_.reader(set_).of_cutover();
    const Position position =
        compared_.tables.empty()
            ? target_.control.require_set(set_.name).synchpoint.value_or(Position())
            : compared_.position;
    Transaction transaction(source_.store());
    source_.control->enrol(holder, members());
    source_.control->hold_from(holder, position);
    transaction.commit();
    is_holding_ = true;
  }

  void release_changes() const {
    Transaction transaction(source_.store());
    source_.control->withdraw(target_.reader(set_).of_cutover());
    transaction.commit();
  }

  bool has_new_writes() { return standstill_.look(source_, members(), request_.run.wait); }

  std::vector<TableName> source_tables() const {
    std::set<TableName> tables;
    for (const Member& member : members()) {
      if (member.state != MemberState::Dropped && member.view_tables.empty())
        tables.insert(member.source);
    }
    return {tables.begin(), tables.end()};
  }

  // In this order, so that a transaction shows in one way or the other.
  bool is_still() {
    is_writing_ = source_.engine->has_open_writers(source_tables());
    if (is_writing_) standstill_.begin_again();
    return !is_writing_ && !has_new_writes();
  }

  std::optional<Cutover> try_to_end() {
    if (!is_still()) return std::nullopt;
    require_whole_schema(Occasion::Finishing);
    fault_point("cutover-after-finish");
    const SetChoice way_back = way_back_of(choice_, old_database());
    ChosenSet found(choice_);
    // A table may have come meanwhile, or the schema have called for a refresh.
    if (found.set.has_unloaded_member || found.chosen.size() != compared_.tables.size())
      return std::nullopt;
    if (request_.way_back) subscribe_way_back(found, old_database());
    fault_point("cutover-before-last-look");
    if (!is_still()) {
      if (request_.way_back) abandon_way_back(way_back);
      return std::nullopt;
    }
    Cutover cutover{set_.name,       set_.source_address,      request_.way_back,
                    current_time(),  standstill_.outage(),     found.set.synchpoint.value(),
                    source_tables(), set_.distribution_address};
    remove_members(found, nullptr, [&] {
      found.target.control.remove_set(set_.name);
      save_cutover(found.target.store(), cutover);
      fault_point("cutover-before-commit");
    });
    is_holding_ = false;
    fault_point("cutover-after-commit");
    cutover.outage = standstill_.outage();
    return cutover;
  }

  const CutoverRequest& request_;
  SetChoice choice_;
  Target& target_;
  SubscriptionSet set_;
  Source source_;
  Standstill standstill_;
  std::optional<SchemaReport> schema_;
  Report compared_;
  std::string obstacle_;  // to the last comparison that failed
  bool is_holding_ = false;
  bool is_writing_ = false;
};

}  // namespace

void cut_over(const CutoverRequest& request) {
  catch_stop_signals();
  const SetChoice choice = request.run.choice_of(request.run.set.value());
  Target target(choice.target);
  target.require_control_tables();
  const std::vector<SubscriptionSet> sets = target.control.sets();
  const SubscriptionSet* set = find_by(sets, &SubscriptionSet::name, choice.set);
  if (const auto cutover = read_cutover(target.store(), choice.set); cutover && set == nullptr) {
    if (request.way_back && !cutover->has_way_back)
      throw UsageError(
          "set {} was cut over at {} UTC without a way back, and it is too late for one. Subscribe "
          "the old database anew, with --already-loaded.",
          choice.set, synchpoint::to_string(cutover->time));
    say(choice, fmt::format("it was cut over at {} UTC", synchpoint::to_string(cutover->time)));
    if (!request.is_dry_run) hand_over(choice, target, *cutover, request.run.wait);
    return;
  }
  const Address old_database =
      address_of_source(target.control.require_set(choice.set), choice.source);
  if (!request.is_dry_run) abandon_way_back(way_back_of(choice, old_database));
  Switch change(request, choice, target);
  change.prepare();
  if (request.is_dry_run) return say(choice, "it can be cut over");
  hand_over(choice, target, change.complete(), request.run.wait);
  if (request.way_back) warn_if_password_is_needed(choice.target);
}

}  // namespace synchpoint::apply
