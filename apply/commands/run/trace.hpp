#pragma once

#include "apply/commands/run/run.hpp"

namespace synchpoint::apply {

// How long a transaction took from its commit at the source. What it did not reach is empty.
struct Trace {
  std::string set_name;
  std::optional<double> to_cd_table;  // seconds
  std::optional<double> to_target;
};

// Commits a tracer at the source of each active set that takes changes, and watches its way for
// `request.wait` at most. It applies nothing itself, and uses this host's clock alone.
std::vector<Trace> trace(const RunRequest& request);

}  // namespace synchpoint::apply
