// `finish` gives a set's copies the rest of their sources' schemas. It keeps no record: each run
// reads both catalogues and adds what is missing, so a run that was killed needs only repeating.
//
// It goes over the tables twice, the second time for the foreign keys, which need their parents'
// keys. Each time a table's additions are planned, held against its rows, and made in one go, since
// MariaDB and SQLite copy the table for it. If the server refuses them, they are tried one by one.
#pragma once

#include "apply/set/chosen_set.hpp"

namespace synchpoint::apply {

// With `print_sql` it changes nothing, and prints a script. It fails too if the set is not
// healthy.
ExitCode finish(const SetChoice& choice, bool print_sql);

}  // namespace synchpoint::apply
