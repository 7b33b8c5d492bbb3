#include "apply/member/expression.hpp"

namespace synchpoint::apply {
namespace {

// The source table with the columns that a CD row has.
TableShape usable_columns(Source& source, const Registration& registration, bool key_only) {
  auto table = source.engine->describe(registration.source);
  if (!table) throw UsageError("{} no longer exists", to_string(registration.source));
  std::erase_if(table->columns, [&](const Column& column) {
    const RegisteredColumn* known = registration.live_column(column.id);
    return known == nullptr || !known->replicated() || (key_only && known->key_position == 0);
  });
  return *table;
}

}  // namespace

void examine_filter(Source& source, const Registration& registration, const std::string& filter) {
  const std::string name = to_string(registration.source);
  try {
    const ExpressionFacts facts =
        source.engine->examine_expression(usable_columns(source, registration, false), filter);
    if (facts.type.kind != TypeKind::Boolean)
      throw UsageError("--where must be true or false, and for {} it is {}", name,
                       facts.type.declaration);
    if (!registration.is_captured() || (!facts.varies && !facts.reads_more)) return;
    throw UsageError(
        "--where must depend on the row of {} alone, since nothing is logged when the clock or "
        "another "
        "table takes a row in or out. Use constants, or --refresh-only.",
        name);
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw UsageError("the source refuses --where: {}. It may use the registered columns of {}.",
                     error.what(), name);
  }
}

void examine_expression(Source& source, const Registration& registration, MappedColumn& mapped) {
  // An updated row's old key is all that the CD row has of its old values.
  const bool key_only = mapped.is_key && !registration.identified_by_whole_row();
  const TableShape table = usable_columns(source, registration, key_only);
  try {
    const ExpressionFacts facts = source.engine->examine_expression(table, mapped.expression);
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
