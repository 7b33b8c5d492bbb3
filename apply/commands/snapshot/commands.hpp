// Snapshots as files. The commands print their results.
#pragma once

#include <filesystem>
#include "apply/set/chosen_set.hpp"
#include "apply/subscribe/request.hpp"

namespace synchpoint::apply {

// Of some registered tables, as a set that no target has yet.
void write_snapshot(const Address& source_address, const std::string& set_name,
                    const TableRequest& request, const std::filesystem::path& folder,
                    bool whole_schema, Duration wait);
// Of a set, as its target defines it.
void write_snapshot(const SetChoice& choice, const std::filesystem::path& folder, bool whole_schema,
                    Duration wait);

// Lets the source prune the changes that it keeps for the snapshot.
void release_snapshot(const std::filesystem::path& folder, const std::optional<Address>& source);

struct LoadRequest {
  std::filesystem::path folder;
  Address target;
  std::optional<Address> source;
  std::optional<std::string> set;
  std::optional<std::string> qualifier;
  bool replace = false;
  std::optional<std::string> target_schema;
  std::string target_prefix;
  bool lowercase_names = false;
  bool fire_triggers = false;
  bool whole_schema = false;
};

// Makes a set of the snapshot's tables, and fills them.
void load_snapshot(const LoadRequest& request);

}  // namespace synchpoint::apply
