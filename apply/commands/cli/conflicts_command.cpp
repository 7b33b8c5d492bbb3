#include "apply/commands/cli/commands.hpp"
#include "apply/commands/cli/flags.hpp"
#include "apply/replica/conflict_list.hpp"

namespace synchpoint::apply {
namespace {

ExitCode run_conflicts(const Arguments& arguments) {
  ConflictQuery query{.source = arguments.optional_address("source"),
                      .set = arguments.optional("set"),
                      .after = arguments.number("after", 0).value_or(0),
                      .as_json = wants_json(arguments)};
  // A flag outweighs the environment.
  if (arguments.has("target") || !arguments.has("source"))
    query.target = arguments.optional_address("target");
  if (!query.source && !query.target)
    throw UsageError(
        "give --source for all of a master's conflicts, or --target for one replica's");
  list_conflicts(query);
  return ExitCode::Done;
}

}  // namespace

Command conflicts_command() {
  return {"conflicts",
          "List the changes of replicas that met a conflict at their master",
          "(--source URL | --target URL) [FLAGS]",
          "--target sqlite:till.db",
          false,
          {{"source", "URL", "the master, for those of all its replicas"},
           {"target", "URL", "a replica, for only its own"},
           {"set", "NAME", "only those of this set"},
           {"after", "ID", "only those that came after this one"},
           shared_flag("format")},
          run_conflicts};
}

}  // namespace synchpoint::apply
