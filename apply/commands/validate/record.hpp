// What a validation leaves at the target: its members' doubts, and a row of ibmsnap_validations.
#pragma once

#include "apply/commands/validate/report.hpp"

namespace synchpoint::apply {

// A login that may only read the target leaves neither. The doubts come before any repair.
void record_doubts(const Address& target, const Report& report);
void record_validation(const Address& target, const Report& report);
void record_failed_validation(Connection& target, const std::string& set_name,
                              const std::string& reason);

struct Validation {
  Timestamp time;
  std::string outcome;
  int64_t rows_compared = 0;
  int64_t rows_different = 0;
  std::optional<std::string> description;
};

// By set.
std::map<std::string, Validation> latest_validations(Connection& target);

}  // namespace synchpoint::apply
