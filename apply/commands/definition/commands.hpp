// The commands on definition files. They work beside a daemon, and print their results.
#pragma once

#include "common/db/address.hpp"

namespace synchpoint::apply {

// To standard output, unless there is a `path`.
void export_definition(const Address& target, const std::string& set_name,
                       const std::optional<std::string>& path);

struct DefineRequest {
  std::string path;
  Address target;
  std::optional<Address> source;  // these two in place of the file's
  std::optional<std::string> set;
  bool dry_run = false;
  bool replace = false;
  bool already_loaded = false;
  bool accepts_gaps = false;  // in the histories and replicas that it removes
};

void define(const DefineRequest& request);

}  // namespace synchpoint::apply
