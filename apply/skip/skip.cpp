#include "apply/skip/skip.hpp"

#include "apply/cycle/block_writer.hpp"
#include "apply/cycle/preparation.hpp"
#include "apply/cycle/statements.hpp"
#include "apply/cycle/turn_end.hpp"
#include "apply/skip/skipped_rows.hpp"

namespace synchpoint::apply {
namespace {

// A block that is read and not yet written, on connections of its own, since a failure may close
// them.
class Attempt {
 public:
  Attempt(const SetChoice& choice, const SubscriptionSet& stored, Position goal)
      : target_(choice.target),
        source_(stored, choice.source),
        hand_{source_,
              target_,
              target_.control.require_set(stored.name),
              target_.control.members(stored.name),
              {.source_connected = source_.connected}} {
    hand_.turn = due_turn(target_, hand_.set).value_or(Turn());
    run_statements(hand_, Moment::SourceBefore);
    source_.control->gather_changes();
    std::unique_ptr<Transaction> snapshot;
    survey_ = begin_survey(hand_, snapshot);
    if (!members_are_ready(hand_, survey_) || any_of(hand_.members, &Member::has_stage)) {
      throw Failure(
          "set {0} is not held up by a change, but has a refresh or a schema change to do first. "
          "'synchpoint-apply run --once --set {0}' tells what stops that.",
          stored.name);
    }
    end_of_turn_ = goal_of(hand_, survey_).value_or(position());
    block_ = read_block(hand_, survey_, cache_, std::min(goal, end_of_turn_), std::move(snapshot));
  }

  Position position() const { return hand_.set.synchpoint.value_or(Position()); }
  Position end() const { return block_.next.synchpoint.value_or(Position()); }
  Position end_of_turn() const { return end_of_turn_; }

  // Returns the reason if the target refuses its rows, and throws any other error.
  std::optional<std::string> apply(ErrorDetail detail) {
    try {
      commit([&] { write_changes(hand_, survey_, block_, detail); });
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
    return !source_.is_feed() &&
           !ControlTables(*source_.connection)
                .select("uow", "1", {{"ibmsnap_commitseq", end()}, {"is_transaction", false}})
                .empty();
  }

  void show() const { print_rows(block_); }

  void skip(const std::string& reason) {
    block_.next.status = SetStatus::MoreToDo;  // so that a daemon goes on at once
    commit([&] { record_rows(hand_, block_, reason); });
  }

 private:
  void commit(const std::function<void()>& write) {
    if (!commit_block(hand_, survey_, block_, true, write))
      throw TryLater("a table was altered at the source just now. Repeat this command.");
  }

  Target target_;
  Source source_;
  SetInHand hand_;
  ShapeCache cache_;
  Survey survey_;
  Position end_of_turn_;
  Block block_;
};

struct Culprit {
  Position position;
  std::string reason;
};

// Applies all that comes before it. Empty if the set has nothing that fails.
std::optional<Culprit> find_culprit(const SetChoice& choice, const SubscriptionSet& set) {
  Position last{INT64_MAX};  // that was captured when we began
  Position failing;          // the end of the last block that has failed
  for (Position at = set.synchpoint.value_or(Position()); at < last;) {
    throw_if_stop_requested();
    const Position goal =
        failing > at ? Position{at.value + std::max<int64_t>((failing.value - at.value) / 2, 1)}
                     : last;
    Attempt attempt(choice, set, goal);
    last = std::min(last, attempt.end_of_turn());
    if (attempt.end() > goal) {
      throw Failure(
          "set {} reads a condensed CCD, which has no single transactions. Mend the target, or "
          "correct the row at the source.",
          set.name);
    }
    const bool is_single = attempt.end() == at.next();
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
    fmt::print(
        "ibmsnap_skips has its rows. 'synchpoint-apply validate' shows what a copy now lacks.\n");
    return;
  }
  found.target.control.save_status(set.name, SetStatus::Failed);
  if (mode == SkipMode::Show) return;
  throw UsageError(
      "nothing was skipped: a SQLite source's unit of work may hold many transactions. To skip all "
      "of those changes, add --whole-unit.");
}

}  // namespace synchpoint::apply
