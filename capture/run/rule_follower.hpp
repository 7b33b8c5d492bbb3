#pragma once

#include <map>
#include "capture/admin/rules.hpp"
#include "common/stop.hpp"

namespace synchpoint::capture {

// Registers the tables that have come to match a rule.
class RuleFollower {
 public:
  RuleFollower(Connection& source, SourceEngine& engine) : source_(source), engine_(engine) {}

  // Between batches. A table that cannot be registered is reported once, and tried again later.
  void follow();
  bool has_refusals() const { return !refusals_.empty(); }

 private:
  struct Refusal {
    std::string reason;
    Deadline retry;
  };

  // Those that are registered need no further look.
  std::vector<TableName> newcomers(const std::vector<RegisterRule>& rules) const;
  void take_in(const TableName& table, const RegisterRule& rule);

  Connection& source_;
  SourceEngine& engine_;
  std::map<TableName, Refusal> refusals_;
};

}  // namespace synchpoint::capture
