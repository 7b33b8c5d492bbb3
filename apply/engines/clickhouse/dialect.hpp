// A member's table `t` is several objects:
//
//   ibmsnap_rows_t     a ReplacingMergeTree on each server, with every version not yet merged away
//   ibmsnap_shards_t   in a cluster, the Distributed table over those
//   t                  a view of the latest versions
//
// The dialect describes them as one, by the first. Stages are tables under their own names.
#pragma once

#include "common/db/dialect.hpp"

namespace synchpoint::apply::clickhouse {

constexpr const char* kVersionColumn = "ibmsnap_version";
constexpr const char* kDeletedColumn = "ibmsnap_deleted";
constexpr const char* kIdColumn = "ibmsnap_id";  // tells rows apart where no key does

std::string rows_table(const TableName& name);
std::string shards_table(const TableName& name);

// Both take SQL as the server prints it. The first gives it our quotes. The second gives the parts
// of a sorting key, of which those that are just a column are its name.
std::string standard_names(std::string_view sql);
Strings sorted_columns(std::string_view key);

const Dialect& dialect();
// A statement of ours, as it is sent.
std::string spelt(const std::string& sql);

}  // namespace synchpoint::apply::clickhouse
