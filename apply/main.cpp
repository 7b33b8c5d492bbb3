#include "apply/commands/cli/commands.hpp"

namespace synchpoint::apply {
namespace {

Program program() {
  std::vector<Command> commands{
      subscribe_command(), run_command(),         status_command(),       trace_command(),
      refresh_command(),   validate_command(),    skip_command(),         conflicts_command(),
      park_command(),      resume_command(),      snapshot_command(),     load_command(),
      release_command(),   prune_command(),       register_ccd_command(), finish_command(),
      cutover_command(),   export_command(),      define_command(),       moved_command(),
      new_id_command(),    unsubscribe_command(), uninstall_command()};
  return {"synchpoint-apply",
          "Carries captured changes to copies in PostgreSQL, MariaDB, MySQL and SQLite.",
          std::move(commands)};
}

}  // namespace
}  // namespace synchpoint::apply

int main(int argc, char** argv) {
  return synchpoint::run_program(synchpoint::apply::program, {argv + 1, argv + argc});
}
