#pragma once

#include "common/control/cascade.hpp"
#include "common/control/registration.hpp"
#include "common/engines/mariadb/server.hpp"

namespace synchpoint::capture {

// InnoDB changes a table's rows for its foreign keys without a word in the log. This is a change to
// another table, or to the same, that can lead to that, directly or by way of others.
struct Cascade {
  TableName parent;
  Strings columns;  // in lower case; an update of one of them, or without any a delete

  auto operator<=>(const Cascade&) const = default;
};

// Not in a replica that only its master reads: the master has its own foreign keys.
inline bool cascades_leave_gaps(const Registration& child) { return child.recapture; }

// Of sorted cascades, each once.
std::vector<TableName> parents_of(const std::vector<Cascade>& cascades);

// Why the parents may have cascades of their own that we cannot see, with the remedy; worded to
// follow the child's name.
std::optional<std::string> unreadable_parent(Server& server, const std::vector<Cascade>& cascades);

// The foreign keys as the catalogue has them now. Each database's are read once.
class ForeignKeyGraph {
 public:
  explicit ForeignKeyGraph(Server& server) : server_(server) {}

  // Sorted.
  std::vector<Cascade> cascades_into(const TableName& table);
  // The keys by which those come.
  std::vector<CascadingKey> keys_into(const TableName& table);

 private:
  struct Edge {
    CascadingKey key;
    std::string name;
    bool parent_is_versioned = false;
  };

  const std::vector<Edge>& edges_in(const std::string& schema);
  void complete(Edge& edge, bool has_rules);
  // Adds the direct causes of `effect`; for none, of any change to the table.
  void add_causes(const TableName& table, const Cascade* effect, std::vector<Cascade>& found);

  Server& server_;
  std::map<std::string, std::vector<Edge>> edges_;
};

}  // namespace synchpoint::capture
