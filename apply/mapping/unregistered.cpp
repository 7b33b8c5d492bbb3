#include "apply/mapping/unregistered.hpp"

#include "common/base/error.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {

Registration describe_unregistered(Source& source, const TableName& name) {
  const auto table = source.engine->describe(name);
  if (!table) {
    throw UsageError("the source has no table or view {}. Make it again, or unsubscribe it.",
                     to_string(name));
  }
  const UniqueKey* identifying = table->identifying_key();
  const Strings key = identifying != nullptr ? identifying->columns : Strings();
  // A view that is made again numbers its columns anew, so level 0 has them followed by name.
  Registration registration{.source = name, .state = RegistrationState::Active, .shape_level = 0};
  for (const Column& column : table->columns) {
    const std::string* in_key = find_by(key, std::identity(), column.name);
    registration.columns.push_back(
        {.id = column.id,
         .name = column.name,
         .type = column.type,
         .key_position = in_key == nullptr ? 0 : static_cast<int>(in_key - key.data()) + 1,
         .cd_column = column.name});
  }
  return registration;
}

}  // namespace synchpoint::apply
