#include "apply/commands/cli/commands.hpp"
#include "apply/commands/cli/flags.hpp"
#include "apply/commands/history/commands.hpp"

namespace synchpoint::apply {
namespace {

std::optional<Timestamp> time_of(const Arguments& arguments, const std::string& flag) {
  const auto typed = arguments.optional(flag);
  const auto time = typed ? parse_typed_time(*typed) : std::nullopt;
  if (typed && !time) {
    throw UsageError(
        "--{} takes a time such as '2030-01-31 14:05:00', which is in UTC, or '2030-01-31 "
        "14:05+01:00'; not '{}'",
        flag, show_value(*typed));
  }
  return time;
}

ExitCode run_history(const Arguments& arguments) {
  const Period period{time_of(arguments, "from"), time_of(arguments, "to")};
  if (period.to && period.from > period.to) throw UsageError("--from is later than --to");
  if (!arguments.has("key")) {
    print_transactions(set_choice(arguments), period, wants_json(arguments));
  } else if (arguments.tables().size() == 1) {
    print_life(set_choice(arguments), arguments.all("key"), period, wants_json(arguments));
  } else {
    throw UsageError("--key is for one table. Name that.");
  }
  return ExitCode::Done;
}

ExitCode run_as_of(const Arguments& arguments) {
  refuse_together(arguments, "into", "folder");
  for (const char* flag : {"into", "folder"}) refuse_together(arguments, "print-sql", flag);
  arguments.required("at");
  give_tables_as_of(set_choice(arguments),
                    {time_of(arguments, "at").value(), arguments.optional("into"),
                     arguments.optional("folder"), arguments.has("print-sql")});
  return ExitCode::Done;
}

ExitCode run_undo(const Arguments& arguments) {
  arguments.required("position");
  const int64_t first = arguments.number("position", 1).value();
  print_undo_script(set_choice(arguments), {first},
                    {arguments.number("through", first).value_or(first)});
  return ExitCode::Done;
}

}  // namespace

Command history_command() {
  return {"history",
          "Show a row's life, or list the transactions of some time",
          "--target URL --set NAME (TABLE --key COLUMN=VALUE | [TABLE...]) [FLAGS]",
          "--target sqlite:audit.db --set audit orders --key id=7",
          true,
          {shared_flag("target"),
           shared_flag("set"),
           {"key", "COLUMN=VALUE", "the row, by each column of its key", true},
           {"from", "TIME", "from this time on; in UTC, unless it has an offset"},
           {"to", "TIME", "before this time"},
           shared_flag("format")},
          run_history};
}

Command as_of_command() {
  return {"as-of",
          "Give tables as they stood at some time",
          "--target URL --set NAME [TABLE...] --at TIME [FLAGS]",
          "--target sqlite:audit.db --set audit orders --at '2030-01-31 14:05'",
          true,
          {shared_flag("target"),
           shared_flag("set"),
           {"at", "TIME", "after the last commit before this; in UTC, unless it has an offset"},
           {"into", "NAME", "a new table at the target, in place of CSV; several are NAME_TABLE"},
           {"folder", "FOLDER", "write each table's CSV to a file there"},
           {"print-sql", "", "only print the query"}},
          run_as_of};
}

Command undo_command() {
  return {"undo",
          "Print the SQL that takes a transaction back",
          "--target URL --set NAME [TABLE...] --position N [--through N]",
          "--target sqlite:audit.db --set audit --position 812",
          true,
          {shared_flag("target"),
           shared_flag("source"),
           shared_flag("distribution"),
           shared_flag("set"),
           {"position", "N", "the transaction, as history lists it"},
           {"through", "N", "also the later ones, up to this position"}},
          run_undo};
}

}  // namespace synchpoint::apply
