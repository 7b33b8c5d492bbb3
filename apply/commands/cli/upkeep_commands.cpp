#include "apply/commands/cli/commands.hpp"
#include "apply/commands/cli/flags.hpp"

#include "apply/commands/sets/uninstall.hpp"
#include "apply/commands/upkeep/skip.hpp"
#include "apply/set/identity.hpp"

namespace synchpoint::apply {
namespace {

ExitCode run_skip(const Arguments& arguments) {
  refuse_together(arguments, "show", "whole-unit");
  const SkipMode extent = arguments.has("whole-unit") ? SkipMode::WholeUnit : SkipMode::Transaction;
  skip_transaction(set_choice(arguments), arguments.has("show") ? SkipMode::Show : extent);
  return ExitCode::Done;
}

ExitCode run_new_id(const Arguments& arguments) {
  give_new_id(arguments.address("target"), arguments.optional_address("source"));
  return ExitCode::Done;
}

ExitCode run_moved(const Arguments& arguments) {
  accept_move(arguments.address("target"));
  return ExitCode::Done;
}

ExitCode run_uninstall(const Arguments& arguments) {
  uninstall(arguments.address("target"), arguments.optional_address("source"),
            {.force = arguments.has("force"), .drop_records = arguments.has("drop-records")});
  return ExitCode::Done;
}

}  // namespace

Command skip_command() {
  return {"skip",
          "Record and pass over the one transaction that a failed set cannot apply",
          "--target URL --set NAME [--show | --whole-unit]",
          "--target sqlite:shop.db --set shop --show",
          false,
          {shared_flag("target"),
           shared_flag("source"),
           shared_flag("distribution"),
           shared_flag("set"),
           {"show", "", "apply the transactions before it, and only print it"},
           {"whole-unit", "", "from a SQLite source, all transactions of its unit of work"}},
          run_skip};
}

Command moved_command() {
  return {"moved",        "Say that a target at a new place has taken the old one's place",
          "--target URL", "--target sqlite:/srv/new/shop.db",
          false,          {shared_flag("target")},
          run_moved};
}

Command new_id_command() {
  return {"new-id",
          "Give a copy of a target an id of its own, by which sources tell it from the original",
          "--target URL",
          "--target sqlite:copy-of-shop.db",
          false,
          {shared_flag("target"), shared_flag("source"), shared_flag("distribution")},
          run_new_id};
}

Command uninstall_command() {
  return {"uninstall",
          "Remove every set, and all of Apply's own tables; the target's tables stay",
          "--target URL [--force] [--drop-records]",
          "--target sqlite:shop.db",
          false,
          {shared_flag("target"),
           shared_flag("source"),
           shared_flag("distribution"),
           {"force", "", "as for unsubscribe, and even if a history has changes to take"},
           {"drop-records", "", "even if a history's notes or skipped rows are on record"}},
          run_uninstall};
}

}  // namespace synchpoint::apply
