#include "apply/finish/finish.hpp"

#include "apply/finish/planner.hpp"
#include "apply/finish/row_checks.hpp"
#include "apply/member/target_ddl.hpp"
#include "apply/status/health.hpp"
#include "common/fault_point.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

void require_loaded(const std::vector<Member>& members) {
  for (const Member& member : members) {
    if (member.state == MemberState::Loaded || !reason_to_pass_over(member).empty()) continue;
    throw TryLater(
        "{} is not loaded yet, or waits for a refresh. Finish it after "
        "'synchpoint-apply run --once'.",
        to_string(member.target));
  }
}

void require_own_source(Source& source, const SubscriptionSet& set) {
  if (source.is_feed()) {
    throw UsageError("set {} reads CCDs, which do not have the schema of their origin", set.name);
  }
  if (!set.has_captured_member || source.control->progress().source_id == set.source_id) return;
  throw UsageError("{} is not the source of set {}. Give its own with --source.",
                   source.connection->address().label(), set.name);
}

std::string remedy_for(const DatabaseError& error) {
  switch (error.fault()) {
    case Fault::Denied: return "Run finish as the table's owner, or give them its --print-sql.";
    case Fault::UniqueViolation:
    case Fault::ForeignKeyViolation:
    case Fault::BadValue: return "Change or delete the rows that stand against it.";
    default: return "Remove the cause, or add the like by hand.";
  }
}

class Finisher {
 public:
  Finisher(ChosenSet& found, Source& source, bool print_sql)
      : found_(found),
        target_(*found.target.connection),
        print_sql_(print_sql),
        reader_(schema_reader(*source.connection)),
        writer_(schema_writer(target_)),
        report_(found.set.name, print_sql),
        planner_(found.target, *writer_, report_,
                 source.connection->dialect().engine() == target_.dialect().engine()) {}

  ExitCode run() {
    read_chosen();
    const size_t chosen = copies_.size();
    read_parents();
    if (print_sql_) fmt::print("{}\n", writer_->script_preamble());
    for (Copy& copy : std::span(copies_).first(chosen)) {
      add(copy.target, planner_.plan_table(copy, copies_));
      list_objects(copy.source.objects, to_string(copy.member.target) + ": ");
    }
    for (Copy& copy : std::span(copies_).first(chosen))
      add(copy.target, planner_.plan_references(copy, copies_));
    if (found_.others.empty()) list_objects(reader_->database_objects(), "");
    return report_.conclude();
  }

 private:
  bool read(const Member& member) {
    std::optional<Copy> copy = read_copy(*reader_, found_.target, found_.set.name, member);
    if (copy) copies_.push_back(std::move(*copy));
    return copy.has_value();
  }

  void read_chosen() {
    for (const Member& member : found_.chosen) {
      if (is_our_own(member.source.table)) continue;
      std::string reason = reason_to_pass_over(member);
      if (reason.empty() && !read(member)) reason = "its source is a view, or is gone";
      if (!reason.empty()) report_.left_out(member.target, "its whole schema", reason);
    }
  }

  // Those that were not chosen are only referred to.
  void read_parents() {
    std::set<TableName> parents;
    for (const Copy& copy : copies_) {
      for (const Reference& key : copy.source.references) parents.insert(key.parent);
    }
    for (const Member& member : found_.others) {
      if (parents.contains(member.source) && member.state == MemberState::Loaded &&
          reason_to_pass_over(member).empty())
        read(member);
    }
  }

  void list_objects(const std::vector<SchemaObject>& objects, const std::string& owner) {
    for (const auto& [kind, name] : objects) {
      if (is_our_own(name.table)) continue;
      report_.left_out(fmt::format("{}{} {}", owner, kind, to_string(name)),
                       "finish does not translate these; make it by hand after the cut-over");
    }
  }

  void add(TargetTable& table, const Additions& planned) {
    const Additions additions = allowed_by_rows(target_, table, planned, report_);
    if (additions.empty()) return;
    if (print_sql_) return print(table, additions);
    const bool one_by_one = additions.size() == 1 || execute(table, additions).has_value();
    if (!one_by_one) return;
    for (const Addition& addition : additions) {
      if (const auto refusal = execute(table, {addition}))
        report_.refused(table.shape.name, addition, *refusal);
    }
  }

  void print(TargetTable& table, const Additions& additions) {
    fmt::print("{}\n", writer_->as_script(writer_->statements(table, additions)));
    note_added(table, additions);
    table.printed.insert(table.printed.end(), additions.begin(), additions.end());
  }

  // Returns the server's refusal, if there is one.
  std::optional<std::string> execute(TargetTable& table, const Additions& additions) {
    try {
      DdlTransaction transaction(found_.target);
      for (const std::string& statement : writer_->statements(table, additions))
        target_.execute(statement);
      fault_point("finish-before-commit");
      transaction.commit();
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      return fmt::format("{}. {}", error.what(), remedy_for(error));
    }
    note_added(table, additions);
    return std::nullopt;
  }

  void note_added(TargetTable& table, const Additions& additions) {
    for (const Addition& addition : additions) {
      table.take(addition);
      report_.added(table.shape.name, addition);
    }
  }

  ChosenSet& found_;
  Connection& target_;
  bool print_sql_;
  std::unique_ptr<SchemaReader> reader_;
  std::unique_ptr<SchemaWriter> writer_;
  FinishReport report_;
  Planner planner_;
  std::vector<Copy> copies_;  // the chosen first
};

}  // namespace

ExitCode finish(const SetChoice& choice, bool print_sql) {
  ChosenSet found(choice);
  require_loaded(found.chosen);
  Source source(found.set, choice.source);
  require_own_source(source, found.set);
  const ExitCode code = Finisher(found, source, print_sql).run();
  // Last, since the cut-over follows an exit code of 0.
  const ExitCode health =
      check_health({.target = choice.target,
                    .source = choice.source,
                    .set = choice.set,
                    .concern = Concern::Failures,
                    .tables = choice.tables.empty() ? std::vector<TableName>()
                                                    : map_to(found.chosen, &Member::source)});
  return code == ExitCode::Done ? health : code;
}

}  // namespace synchpoint::apply
