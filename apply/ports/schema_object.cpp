#include "apply/ports/schema_object.hpp"

namespace synchpoint::apply {

bool Sequence::is_behind(const Sequence& other) const {
  if (!state || !other.state) return true;
  if (state->value == other.state->value) return other.state->is_given && !state->is_given;
  return other.cycles || (state->value < other.state->value) == (other.step > 0);
}

}  // namespace synchpoint::apply
