#pragma once

#include "apply/control/subscription.hpp"
#include "common/db/address.hpp"
#include "common/table_finder.hpp"

namespace synchpoint::apply {

// What `subscribe` was asked for. Names and expressions are as typed.
struct SubscribeRequest {
  Address source;
  Address target;
  std::string set;
  std::optional<std::string> qualifier;
  TableSelection selection;
  bool replace = false;
  bool already_loaded = false;
  std::optional<std::string> into;
  std::optional<std::string> target_schema;
  std::string target_prefix;
  bool lowercase_names = false;
  Strings excluded_columns;  // TABLE.COLUMN
  Strings columns;           // NAME=EXPRESSION
};

}  // namespace synchpoint::apply
