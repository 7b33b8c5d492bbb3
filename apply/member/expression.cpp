#include "apply/member/expression.hpp"

namespace synchpoint::apply {

void examine_expression(Source& source, const Registration& registration, MappedColumn& mapped) {
  auto table = source.engine->describe(registration.source);
  if (!table) throw UsageError("{} no longer exists", to_string(registration.source));
  // An updated row's old key is all that the CD row has of its old values.
  const bool key_only = mapped.is_key && !registration.identified_by_whole_row();
  std::erase_if(table->columns, [&](const Column& column) {
    const RegisteredColumn* known = registration.live_column(column.id);
    return known == nullptr || !known->replicated() || (key_only && known->key_position == 0);
  });
  try {
    const ExpressionFacts facts = source.engine->examine_expression(*table, mapped.expression);
    if (facts.varies &&
        (mapped.is_key || (registration.identified_by_whole_row() && registration.is_captured()))) {
      throw UsageError(
          "the expression for {} gives another value each time, and the rows of {} are found by "
          "that column. Use a default at the target instead.",
          spell(mapped.target_name), to_string(registration.source));
    }
    mapped.type = facts.type;
    mapped.comparable = !facts.varies && !facts.reads_more;
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw UsageError(
        "the source refuses the expression for {}: {}. It may use the {} columns of {}.",
        spell(mapped.target_name), error.what(), key_only ? "key" : "registered",
        to_string(registration.source));
  }
}

}  // namespace synchpoint::apply
