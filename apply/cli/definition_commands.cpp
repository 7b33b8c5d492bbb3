#include "apply/cli/commands.hpp"

namespace synchpoint::apply {

std::vector<Command> definition_commands() { return {}; }

}  // namespace synchpoint::apply
