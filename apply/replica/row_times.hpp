#pragma once

#include "apply/replica/link.hpp"

namespace synchpoint::apply {

// When the master's rows were last written, for the resolver that lets the latest commit win. That
// is the time at a replica for a row that was uploaded, which ibmsnap_row_times keeps; and
// otherwise that of its change in the master's CD table.
struct RowTime {
  Image row;  // as the master gives it
  Timestamp time;
};

void save_row_times(Connection& master, const std::vector<RowTime>& times);

// By their keys. The rows are of one table. One whose change is pruned, or not yet captured, has
// none.
std::unordered_map<Digest, Timestamp> read_row_times(Source& source, Connection& master,
                                                     const Images& rows);

}  // namespace synchpoint::apply
