#include <unistd.h>

#include "apply/commands/cli/commands.hpp"
#include "apply/commands/cli/flags.hpp"
#include "apply/commands/finish/cutover.hpp"
#include "apply/commands/finish/finish.hpp"

namespace synchpoint::apply {
namespace {

constexpr int64_t kDefaultQuietSeconds = 2;
constexpr int64_t kDefaultStopSeconds = 120;

Flag without_flag() { return {"without", "NAME", "go on without this object or table", true}; }

ExitCode run_finish(const Arguments& arguments) {
  return finish(run_request(arguments), set_choice(arguments), arguments.has("print-sql"),
                arguments.all("without"));
}

ExitCode run_cutover(const Arguments& arguments) {
  using std::chrono::seconds;
  arguments.required("set");
  cut_over({.run = run_request(arguments),
            .way_back = arguments.has("way-back"),
            .is_dry_run = arguments.has("dry-run"),
            .waived = arguments.all("without"),
            .quiet = seconds(arguments.number("quiet", 0).value_or(kDefaultQuietSeconds)),
            .timeout = seconds(arguments.number("wait", 0).value_or(kDefaultStopSeconds)),
            .asks = isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1});
  return ExitCode::Done;
}

}  // namespace

Command finish_command() {
  return {"finish",
          "Give copies their sources' indexes, keys, NOT NULL, defaults and numbering",
          "--target URL --set NAME [TABLE...] [FLAGS]",
          "--target postgresql://dba@db2/shop --set shop",
          true,
          {shared_flag("target"),
           shared_flag("set"),
           shared_flag("source"),
           shared_flag("distribution"),
           {"print-sql", "", "change nothing, and print the statements as a script"},
           without_flag(),
           shared_flag("wait")},
          run_finish};
}

Command cutover_command() {
  return {"cutover",
          "Move the application to the target: check all, wait until writes stop, and end the set",
          "--target URL --set NAME [--way-back] [--dry-run] [FLAGS]",
          "--target postgresql://dba@db2/shop --set shop --way-back",
          false,
          {shared_flag("target"),
           shared_flag("set"),
           shared_flag("source"),
           shared_flag("distribution"),
           {"way-back", "", "from then on, replicate from the new database to the old"},
           {"dry-run", "", "catch up and make every check, but go no further"},
           without_flag(),
           {"quiet", "SECONDS", "how long the source must have had no write (2)"},
           {"wait", "SECONDS", "how long to wait for that (120), and for Capture's answer (30)"}},
          run_cutover};
}

}  // namespace synchpoint::apply
