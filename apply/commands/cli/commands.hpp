// Apply's commands, with their flags and help.
#pragma once

#include "common/cli/program.hpp"

namespace synchpoint::apply {

Command subscribe_command();
Command unsubscribe_command();
Command park_command();
Command resume_command();
Command run_command();
Command refresh_command();
Command validate_command();
Command status_command();
Command trace_command();
Command skip_command();
Command moved_command();
Command new_id_command();
Command uninstall_command();
Command conflicts_command();
Command finish_command();
Command cutover_command();
Command snapshot_command();
Command load_command();
Command release_command();
Command history_command();
Command as_of_command();
Command undo_command();
Command prune_command();
Command register_ccd_command();
Command export_command();
Command define_command();

}  // namespace synchpoint::apply
