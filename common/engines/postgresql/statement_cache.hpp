#pragma once

#include <unordered_map>

#include "common/engines/postgresql/link.hpp"

namespace synchpoint::postgresql {

// Runs statements, and prepares those that come again and again. A busy daemon's statements are so
// small that reading and planning them is most of the server's work.
class StatementCache {
 public:
  explicit StatementCache(Link& link) : link_(link) {}

  // In all three, `?` marks a parameter if there are any.
  Result execute_once(const std::string& sql, const Params& params);
  Result execute_often(const std::string& sql, const Params& params);
  // For a query of the catalogue that takes far longer to plan than to run.
  Result execute_with_one_plan(const std::string& sql, const Params& params, bool in_transaction);

 private:
  struct Entry {
    int uses = 0;
    std::string name;  // once it is prepared
  };

  std::string prepare(const std::string& sql, const Params& params);
  void forget_plans();

  Link& link_;
  std::unordered_map<std::string, Entry> entries_;
  Deadline expiry_;
  std::unordered_map<std::string, Entry> lasting_;
};

}  // namespace synchpoint::postgresql
