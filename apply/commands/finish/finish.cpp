#include "apply/commands/finish/finish.hpp"

#include "apply/commands/finish/planner.hpp"
#include "apply/commands/finish/report.hpp"
#include "apply/commands/status/health.hpp"
#include "apply/engines/registry.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/ports/addition.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/ranges.hpp"
#include "common/db/connection.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

bool forbids_null(const Addition& addition) {
  return addition.kind == Addition::Kind::NotNull ||
         (addition.kind == Addition::Kind::Numbering && addition.column.not_null);
}

std::string all_known(const Strings& columns) {
  return join(columns, " AND ", [](auto& name) { return "t." + quote(name) + " IS NOT NULL"; });
}

class RowChecker {
 public:
  RowChecker(Connection& target, const TargetTable& table, const Additions& additions)
      : target_(target), table_(quote(table.shape.name)) {
    Strings columns;
    for (const Addition& addition : additions) {
      const std::string& name = addition.column.name;
      if (forbids_null(addition) && !table.schema_of(name).not_null) columns.push_back(name);
    }
    if (!columns.empty()) count_nulls(columns);
  }

  // With its remedy.
  std::optional<std::string> objection(const Addition& addition) {
    if (forbids_null(addition)) return nulls(addition.column.name);
    switch (addition.kind) {
      case Addition::Kind::Index: return duplicates(addition.index);
      case Addition::Kind::Check: return breaches(addition.check);
      case Addition::Kind::Reference: return orphans(addition.reference);
      default: return std::nullopt;
    }
  }

 private:
  // In one scan for all the columns.
  void count_nulls(const Strings& columns) {
    const auto count = [](auto& name) { return "count(*) - count(" + quote(name) + ")"; };
    const RowBatch counts =
        target_.query(fmt::format("SELECT {} FROM {}", join(columns, ", ", count), table_));
    Fields fields(counts[0]);
    for (const std::string& name : columns) nulls_[name] = fields.integer();
  }

  std::optional<std::string> nulls(const std::string& column) {
    if (nulls_[column] == 0) return std::nullopt;
    return fmt::format("{} is NULL in {}. Give those rows a value", spell(column),
                       count_of(nulls_[column], "row"));
  }

  std::optional<std::string> duplicates(const Index& index) {
    if (!index.unique || !index.definition.empty()) return std::nullopt;
    const Strings columns = index.columns();
    const auto found = example(columns, fmt::format("{} GROUP BY {} HAVING count(*) > 1",
                                                    all_known(columns), quote_list(columns)));
    if (!found) return std::nullopt;
    return fmt::format("several rows have {}. Change or delete the duplicates", *found);
  }

  std::optional<std::string> breaches(const Check& check) {
    if (!target_.query_flag(
            fmt::format("SELECT 1 FROM {} WHERE NOT ({}) LIMIT 1", table_, check.expression)))
      return std::nullopt;
    return "some rows do not meet it. Change or delete them";
  }

  std::optional<std::string> orphans(const Reference& key) {
    Strings matches;
    for (size_t part = 0; part < key.columns.size(); ++part) {
      matches.push_back(
          fmt::format("p.{} = t.{}", quote(key.parent_columns[part]), quote(key.columns[part])));
    }
    const auto found =
        example(key.columns,
                fmt::format("{} AND NOT EXISTS (SELECT 1 FROM {} AS p WHERE {})",
                            all_known(key.columns), quote(key.parent), join(matches, " AND ")));
    if (!found) return std::nullopt;
    return fmt::format(
        "a row with {} has no parent. Add the parents, or change or delete the orphans", *found);
  }

  // "a = 1, b = 2", from the first row that the clauses after WHERE give.
  std::optional<std::string> example(const Strings& columns, const std::string& clauses) {
    const RowBatch rows = target_.query(fmt::format("SELECT {} FROM {} AS t WHERE {} LIMIT 1",
                                                    quote_list(columns), table_, clauses));
    if (rows.empty()) return std::nullopt;
    size_t place = 0;
    return join(columns, ", ", [&](const std::string& name) {
      return fmt::format("{} = {}", spell(name), show_value(rows[0][place++]));
    });
  }

  Connection& target_;
  std::string table_;
  std::map<std::string, int64_t> nulls_;
};

// Reports the additions that the table's rows contradict, and returns the others. The server
// cannot be left to find out: it would refuse them all for one, a script would break off, and in
// Apply's sessions MariaDB and SQLite do not look for orphans.
Additions allowed_by_rows(Connection& target, const TargetTable& table, Additions additions,
                          FinishReport& report) {
  RowChecker checker(target, table, additions);
  std::erase_if(additions, [&](const Addition& addition) {
    std::optional<std::string> objection;
    try {
      objection = checker.objection(addition);
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      objection =
          fmt::format("its values cannot be compared: {}. Change the columns' types", error.what());
    }
    if (objection) report.refused(table.shape.name, addition, *objection + ".");
    return objection.has_value();
  });
  return additions;
}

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
        planner_(found.target, *writer_, report_, are_alike(source, found.target)) {}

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
