#include "apply/commands/cli/commands.hpp"
#include "apply/model/mask.hpp"

namespace synchpoint::apply {
namespace {

void set_up(const Arguments& arguments) {
  const char* key = std::getenv("SYNCHPOINT_MASK_KEY");  // NOLINT(concurrency-mt-unsafe)
  set_mask_key(arguments.optional("mask-key").value_or(key != nullptr ? key : ""));
}

Program program() {
  return {
      "synchpoint-apply",
      "Carries captured changes to copies in PostgreSQL, MariaDB, MySQL, SQLite and ClickHouse.",
      {{"Set up",
        {subscribe_command(), define_command(), export_command(), register_ccd_command()}},
       {"Run and watch", {run_command(), status_command(), trace_command(), conflicts_command()}},
       {"Check and mend",
        {validate_command(), refresh_command(), park_command(), resume_command(), skip_command()}},
       {"Ask a history", {history_command(), as_of_command(), undo_command(), prune_command()}},
       {"Load from files", {snapshot_command(), load_command(), release_command()}},
       {"Move to another database",
        {finish_command(), cutover_command(), moved_command(), new_id_command()}},
       {"Remove", {unsubscribe_command(), uninstall_command()}}},
      set_up};
}

}  // namespace
}  // namespace synchpoint::apply

int main(int argc, char** argv) {
  return synchpoint::run_program(synchpoint::apply::program, {argv + 1, argv + argc});
}
