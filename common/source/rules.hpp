#pragma once

#include <vector>
#include "common/control/rule.hpp"
#include "common/source/register_request.hpp"

namespace synchpoint::capture {

// A row of ibmsnap_regrules.
struct RegisterRule : Rule {
  RegistrationOptions options;
};

std::vector<RegisterRule> read_rules(Connection& source);
// One for the request's --all, or for each --match; with --fixed-list it ends those. Returns the
// lines to print.
Strings save_rules(Connection& source, const RegisterRequest& request);
// Keeps the rules, and the registrations that had its name, from registering the table again.
void exclude_from_rules(Connection& source, const TableName& table);
// Throws UsageError if there is no such rule.
void remove_rule(Connection& source, const std::string& pattern);

}  // namespace synchpoint::capture
