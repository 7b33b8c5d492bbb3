#pragma once

// How the log comes to carry a partition from its first row on, before Capture has seen it.
//
//   - A superuser's Capture has an event trigger publish each empty partition, with the replica
//     identity that it needs, in the transaction that creates or attaches it. The trigger lists
//     those in asn.ibmsnap_partitions.
//   - Any other role publishes the partitioned table itself, which covers its future partitions.
//     That needs a primary key: without an identity to inherit, their updates would fail.
//
// Where neither applies, a new partition that has been written to costs a refresh and a gap.

#include "common/base/table_name.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::capture {

struct PartitionedTable {
  TableName name;
  int64_t published = 0;  // the OID of its own entry in our publication
  bool passes_on_identity = false;
  bool may_publish = false;  // this role may, as for the next
  bool may_create_trigger = false;
  bool has_trigger = false;
};

// Empty for any other table.
std::optional<PartitionedTable> read_partitioned_table(Connection& source, int64_t oid);

// What must run so that its future partitions are published, or are not where that would harm.
Strings statements_for_future_partitions(const Connection& source, const PartitionedTable& table);
Strings statements_to_remove_trigger();

// A partition that the event trigger has published. It may have left its table again.
struct AnnouncedPartition {
  int64_t table = 0;
  int64_t oid = 0;
  int64_t file = 0;  // which was empty then
  std::string former_identity;
  bool is_published = false;  // still, by that very entry
};

std::vector<AnnouncedPartition> read_announced_partitions(Connection& source);
void forget_announced_partition(Connection& source, int64_t oid);

}  // namespace synchpoint::capture
