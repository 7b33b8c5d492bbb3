#include "apply/set/control_store.hpp"

#include "common/control/layout.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {

std::unique_ptr<Connection> open_control_store(const Address& target, VersionedRows* versions,
                                               IfMissing if_missing) {
  if (versions == nullptr) return nullptr;
  const ControlPlace place = versions->control_place();
  const auto open = [&](Address address) {
    address.set_store_number(place.store_number);
    return connect(address, if_missing);
  };
  const Address* given = target.control();
  if (!place.database)
    return if_missing == IfMissing::Create && given != nullptr ? open(*given) : nullptr;
  const Address noted(*place.database);
  if (given == nullptr || (given->is_ambient() && given->label() != noted.label()))
    return open(noted);
  auto store = open(*given);
  if (given->database() == noted.database() || open_control_tables(*store, Side::Target))
    return store;
  throw UsageError("the control tables of {} are in {}, and not in {}. Leave out --control.",
                   target.label(), noted.label(), given->label());
}

}  // namespace synchpoint::apply
