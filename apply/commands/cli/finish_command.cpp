#include "apply/commands/cli/commands.hpp"
#include "apply/commands/cli/flags.hpp"
#include "apply/commands/finish/finish.hpp"

namespace synchpoint::apply {
namespace {

ExitCode run_finish(const Arguments& arguments) {
  return finish(set_choice(arguments), arguments.has("print-sql"));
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
           {"print-sql", "", "change nothing, and print the statements as a script"}},
          run_finish};
}

}  // namespace synchpoint::apply
