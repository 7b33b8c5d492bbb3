// Compares whole tables: a source's with their copies, between any two engines.
#pragma once

#include <string>

#include "tests/support/database.hpp"

namespace harness {

struct Mapping {
  std::string target;  // the copy's name in the target's SQL, if not the default one
  Words skipped;       // source columns that are not replicated
};

// Succeeds if the copy holds exactly the rows of `table` (spelt as in SQL), duplicates included,
// each value as the type mapping gives it. Columns that only the copy has are ignored.
[[nodiscard]] Verdict same_rows(Database& source, Database& target, const std::string& table,
                                const Mapping& mapping = {});

// The source's user tables, partitions aside, spelt as in SQL.
Words user_tables(Database& source);

// same_rows for each of them.
[[nodiscard]] Verdict same_tables(Database& source, Database& target);

}  // namespace harness
