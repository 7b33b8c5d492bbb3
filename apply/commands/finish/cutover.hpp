// `cutover` hands a set's tables over to the application.
//
//   1. While the source is written: catch up, finish the schema and compare all rows.
//   2. Until its writes have stopped: catch up, and compare the rows that have changed.
//   3. Finish the schema again, which moves the sequences. Subscribe the way back, deactivated.
//   4. If there has still been no write, end the set and record that, in one transaction.
//   5. Look for late writes. Release the source, let the target's triggers act, and activate the
//   way back.
//
// A run that finds the set begins at step 1, and one that finds the record repeats step 5.
#pragma once

#include "apply/commands/run/run.hpp"

namespace synchpoint::apply {

struct CutoverRequest {
  RunRequest run;
  bool way_back = false;
  bool is_dry_run = false;
  Strings waived;  // the tables and objects that the target may lack
  Duration quiet{};
  Duration timeout{};  // for the writes to stop
  bool asks = false;   // the user at the terminal, whether the application is stopped
};

// Prints its steps. Whatever it throws before step 4, the set goes on.
void cut_over(const CutoverRequest& request);

}  // namespace synchpoint::apply
