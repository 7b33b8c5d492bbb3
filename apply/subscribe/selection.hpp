#pragma once

#include "apply/set/endpoints.hpp"
#include "apply/subscribe/request.hpp"
#include "common/control/rule.hpp"

namespace synchpoint::apply {

// The tables, views or CCDs that the request selects, with their columns. Puts the source to the
// use that they need. Throws UsageError.
std::vector<Registration> select_registrations(Source& source, const TableRequest& request);

// The same for many requests. It lists what the source has only once.
class Selector {
 public:
  explicit Selector(Source& source);
  ~Selector();

  std::vector<Registration> select(const TableRequest& request);
  std::vector<TableName> covered_by(const Rule& rule, bool refresh_only);

 private:
  class Offer;

  Offer& offer();
  const std::vector<TableName>& readable_tables();

  Source& source_;
  std::unique_ptr<Offer> offer_;
  std::optional<std::vector<TableName>> readable_;
};

}  // namespace synchpoint::apply
