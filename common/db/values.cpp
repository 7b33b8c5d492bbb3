#include "common/db/values.hpp"

#include "common/base/error.hpp"

namespace synchpoint {

int64_t Fields::integer() {
  const std::string_view field = next().value_or("0");
  const auto value = parse_integer(field);
  if (!value) throw Failure("a control table holds '{}' where a whole number belongs", field);
  return *value;
}

bool Fields::flag() {
  const Field field = next();
  return field == "Y" || field == "t" || field == "1";
}

}  // namespace synchpoint
