#include "apply/commands/upkeep/skip.hpp"

#include "apply/cycle/block.hpp"
#include "apply/cycle/block_writer.hpp"
#include "apply/read/change.hpp"
#include "apply/refresh/readiness.hpp"
#include "apply/set/locked_set.hpp"
#include "apply/store/ccd_progress.hpp"
#include "apply/store/history_notes.hpp"
#include "apply/write/row_json.hpp"
#include "common/base/suggested_command.hpp"
#include "common/status/sheet.hpp"

namespace synchpoint::apply {
namespace {

constexpr int64_t kRowsPrinted = 10;
constexpr size_t kBytesPrinted = 300;

Strings identity_names(const BoundMember& member) {
  const Strings names = member.column_names();
  return {names.begin(), names.begin() + static_cast<ptrdiff_t>(member.identity_width())};
}

std::optional<std::string> image_of(const BoundMember& member, const Change& change) {
  if (change.operation() == Operation::Truncate) return std::nullopt;
  const bool is_key_only =
      change.operation() == Operation::Delete && member.definition.kind->deletes_rows();
  return row_to_json(is_key_only ? identity_names(member) : member.column_names(), change.values());
}

std::optional<std::string> old_key_of(const BoundMember& member, const Change& change) {
  if (change.operation() != Operation::Update || member.identity_width() == 0) return std::nullopt;
  return row_to_json(identity_names(member), change.old_identity());
}

int64_t record_member(LockedSet& set, const MemberChanges& each, const std::string& reason) {
  const BoundMember& member = *each.member;
  const TableName& table = member.definition.target;
  const ControlTables control(set.target.store());
  const Timestamp now = current_time();
  int64_t count = 0;
  for_each_change(each.changes, member.columns.size(), [&](const Change& change) {
    throw_if_stop_requested();
    control.insert("skips", {{"skip_time", now},
                             {"set_name", set.name()},
                             {"commitseq", change.order().first},
                             {"intentseq", change.order().second},
                             {"target_owner", table.schema},
                             {"target_table", table.table},
                             {"operation", static_cast<char>(change.operation())},
                             {"row_image", image_of(member, change)},
                             {"old_key", old_key_of(member, change)},
                             {"reason", reason}});
    ++count;
  });
  return count;
}

// In the place of writing a block: adds its changes to ibmsnap_skips, a notice to the trail, and a
// gap to each history that misses some. In the caller's transaction.
void record_rows(LockedSet& set, const Block& block, const std::string& reason) {
  const Position position = block.next.synchpoint.value();
  int64_t total = 0;
  for (const MemberChanges& each : block.reader->changes()) {
    const int64_t count = record_member(set, each, reason);
    total += count;
    const Member& member = each.member->definition;
    if (count == 0) continue;
    note_ccd_gap(set.target.store(), member, position);
    if (!member.recorded_synchpoint) continue;
    add_note(set.target.store(), set.name(), member.id(),
             {HistoryNote::Type::Gap, "a transaction was skipped; ibmsnap_skips has its rows",
              set.row.synchpoint, position, time_at(set.row, set.row.synchpoint)});
  }
  block.reader->finish();
  set.trail.message = fmt::format("skipped the transaction at position {}, with {}: {}",
                                  position.value, count_of(total, "change"), reason);
}

// The first few of each table.
void print_rows(const Block& block) {
  for (const MemberChanges& each : block.reader->changes()) {
    const BoundMember& member = *each.member;
    const std::string table = to_string(member.definition.target);
    int64_t count = 0;
    for_each_change(each.changes, member.columns.size(), [&](const Change& change) {
      if (++count > kRowsPrinted) return;
      const std::string image = image_of(member, change).value_or("");
      fmt::print("  {} {} {}{}\n", static_cast<char>(change.operation()), on_one_line(table),
                 clip(image, kBytesPrinted), image.size() > kBytesPrinted ? "..." : "");
    });
    if (count > kRowsPrinted)
      fmt::print("  and {} more of {}\n", count - kRowsPrinted, on_one_line(table));
  }
}

// A block that is read and not yet written, on connections of its own, since a failure may close
// them.
class Attempt {
 public:
  Attempt(const SetChoice& choice, const SubscriptionSet& stored, Position goal)
      : target_(choice.target),
        source_(stored, choice.source),
        set_{target_,
             target_.control.require_set(stored.name),
             target_.control.members(stored.name),
             {.source_connected = source_.connected}} {
    const Turn turn = due_turn(target_, set_.row).value_or(Turn());
    set_.run_statements(Moment::SourceBefore, *source_.connection);
    source_.control->gather_changes();
    std::unique_ptr<Transaction> snapshot;
    state_ = begin_reading(source_, set_, snapshot);
    if (!members_are_ready(set_, state_) || any_of(set_.members, &Member::has_stage)) {
      throw Failure(
          "set {0} is not held up by a change, but has a refresh or a schema change to do first. "
          "'synchpoint-apply run --once --set {0}' tells what stops that.",
          shell_word(stored.name));
    }
    end_of_turn_ =
        goal_of(source_, turn, set_.row, state_.progress.synchpoint).value_or(position());
    block_ = read_block(source_, set_, state_, cache_, std::min(goal, end_of_turn_), turn,
                        std::move(snapshot));
  }

  Position position() const { return set_.row.synchpoint.value_or(Position()); }
  Position end() const { return block_.next.synchpoint.value_or(Position()); }
  Position end_of_turn() const { return end_of_turn_; }

  // Returns the reason if the target refuses its rows, and throws any other error.
  std::optional<std::string> apply(ErrorDetail detail) {
    try {
      commit([&] { write_changes(set_, block_, detail); });
      return std::nullopt;
    } catch (const DatabaseError& error) {
      const bool is_of_member = dynamic_cast<const MemberError*>(&error) != nullptr;
      const std::array of_rows{Fault::BadValue, Fault::UniqueViolation, Fault::ForeignKeyViolation};
      if (contains(of_rows, error.fault()) || (is_of_member && error.fault() == Fault::Other))
        return error.what();
      throw;
    }
  }

  // SQLite's triggers cannot see where a transaction ends.
  bool may_hold_several_transactions() const {
    return !source_.is_feed() && source_.connection->dialect().engine() == Engine::Sqlite &&
           !ControlTables(*source_.connection)
                .select("uow", "1", {{"ibmsnap_commitseq", end()}, {"is_transaction", false}})
                .empty();
  }

  void show() const { print_rows(block_); }

  void skip(const std::string& reason) {
    block_.next.status = SetStatus::MoreToDo;  // so that a daemon goes on at once
    commit([&] { record_rows(set_, block_, reason); });
  }

 private:
  void commit(const std::function<void()>& write) {
    if (!commit_block(source_, set_, state_, block_, true, write))
      throw TryLater("a table was altered at the source just now. Repeat this command.");
  }

  Target target_;
  Source source_;
  LockedSet set_;
  ShapeCache cache_;
  SourceState state_;
  Position end_of_turn_;
  Block block_;
};

struct Culprit {
  Position position;
  std::string reason;
};

// Applies all that comes before it. Empty if the set has nothing that fails.
std::optional<Culprit> find_culprit(const SetChoice& choice, const SubscriptionSet& set) {
  const Source source(set, choice.source);
  source.control->gather_changes();
  Position last{INT64_MAX};  // that was captured when we began
  Position failing;          // the end of the last block that has failed
  for (Position at = set.synchpoint.value_or(Position()); at < last;) {
    throw_if_stop_requested();
    const Position first = source.control->end_of_unit(at.next());
    const Position half =
        failing > at ? source.control->end_of_unit({at.value + (failing.value - at.value) / 2})
                     : last;
    const Position goal = half == failing ? first : std::max(first, half);
    Attempt attempt(choice, set, goal);
    last = std::min(last, attempt.end_of_turn());
    if (attempt.end() > goal) {
      throw Failure(
          "set {} reads a condensed CCD, which has no single transactions. Mend the target, or "
          "correct the row at the source.",
          set.name);
    }
    const bool is_single = attempt.end() == first;
    const auto refusal = attempt.apply(is_single ? ErrorDetail::Row : ErrorDetail::Batch);
    if (refusal && is_single) return Culprit{attempt.end(), *refusal};
    if (refusal) {
      failing = attempt.end();
    } else if (attempt.end() == at) {
      break;  // something else holds the set here
    } else {
      at = attempt.end();
    }
  }
  return std::nullopt;
}

}  // namespace

void skip_transaction(const SetChoice& choice, SkipMode mode) {
  catch_stop_signals();
  const ChosenSet found(choice);
  const SubscriptionSet& set = found.set;
  if (set.status != SetStatus::Failed || !set.has_captured_member) {
    throw UsageError(
        "set {} has not failed on a change in its last cycle, so there is nothing to skip",
        set.name);
  }
  if (set.has_replicas()) {
    throw UsageError(
        "set {} has replicas, which would send back what follows from a skipped change. Mend the "
        "replica's table instead.",
        set.name);
  }
  const auto culprit = find_culprit(choice, set);
  if (!culprit) {
    fmt::print("set {}: its changes could all be applied now, so nothing was skipped\n", set.name);
    return;
  }
  Attempt attempt(choice, set, culprit->position);
  const bool is_unit = attempt.may_hold_several_transactions();
  const bool skips = mode == SkipMode::WholeUnit || (mode == SkipMode::Transaction && !is_unit);
  if (skips) attempt.skip(culprit->reason);
  fmt::print("set {}: {} the {} at position {}, which had met this error: {}\n", set.name,
             skips ? "skipped" : "would skip", is_unit ? "unit of work" : "transaction",
             culprit->position.value, culprit->reason);
  attempt.show();
  if (skips) {
    fmt::print("ibmsnap_skips has its rows. {} shows what a copy now lacks.\n",
               with_whole_commands("'synchpoint-apply validate'"));
    return;
  }
  found.target.control.save_status(set.name, SetStatus::Failed);
  if (mode == SkipMode::Show) return;
  throw UsageError(
      "nothing was skipped: a SQLite source's unit of work may hold many transactions. To skip all "
      "of those changes, add --whole-unit.");
}

}  // namespace synchpoint::apply
