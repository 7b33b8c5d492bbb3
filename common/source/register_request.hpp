#pragma once

#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

// What `register` or `check` was asked for.
struct RegisterRequest {
  TableSelection selection;
  RegistrationOptions options;
  std::optional<std::string> columns;  // as typed
};

struct PlannedTable {
  Registration registration;
  bool already_registered = false;
  std::optional<Registration> replaces;  // one that has stopped, or whose table was dropped
};

struct RegisterPlan {
  std::map<int, TableName> renames;  // of registered tables, which Capture has yet to see
  std::vector<PlannedTable> tables;
  Findings findings;  // of the server, then of each table
};

// The registration that has the name, or else the latest one that had it. Null if there is none.
const Registration* find_predecessor(const Registrations& all, const TableName& name);

// Looks at the source and changes nothing. Throws UsageError for a request that makes no sense.
RegisterPlan plan_request(Source& source, const RegisterRequest& request);

}  // namespace synchpoint::capture
