#pragma once

#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// A source table, or a part of one, and where its rows go.
struct TableCopy {
  Job* job;
  Select select;
  TableName into;
  std::optional<size_t> recorded_part;  // its number in ibmsnap_load_parts
  int64_t rows = 0;                     // once it is done
};

// In the caller's transaction at the target. Adds to the job's rows.
void copy_table(Source& source, Target& target, TableCopy copy, ErrorDetail detail);

// Commits each by itself, on up to `options.jobs` pairs of connections. Adds to the jobs' rows.
void copy_side_by_side(Source& source, Target& target, const SourceSnapshot& snapshot,
                       std::vector<TableCopy> copies, const CycleOptions& options);

}  // namespace synchpoint::apply
