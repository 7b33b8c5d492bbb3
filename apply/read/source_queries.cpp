#include "apply/read/source_queries.hpp"

#include "apply/mapping/masks.hpp"
#include "apply/model/view_basis.hpp"
#include "apply/read/live_rows.hpp"
#include "common/base/fault_point.hpp"

namespace synchpoint::apply {
namespace {

// A constant is in the common form as it stands.
std::string refreshed_value(const SourceEngine& engine, const Registration& registration,
                            const Member& member, const MappedColumn& mapped,
                            const CopyFacts& facts) {
  if (mapped.before_image) return engine.typed("NULL", mapped.type);
  const Fact* fact = fact_of(mapped);
  // A row of a CCD has its own commit time, which a history could not put in order.
  if (fact != nullptr &&
      (!registration.ccd || fact->home == Fact::Home::Change || member.kind->logs_refreshes())) {
    const std::string value = fact_sql(engine, *fact, facts, Operation::Insert);
    return fact->name == kIntentSeq && member.kind->logs_refreshes()
               ? value + " + row_number() OVER ()"
               : value;
  }
  // Rows may pass unread in the source's own form, so they must have the mapping's types.
  const bool may_differ = mapped.is_plain() && (registration.ccd || mapped.first_colno);
  const std::string value = value_in_row(engine, mapped);
  return engine.as_text(may_differ ? engine.typed(value, mapped.type) : value, mapped.type);
}

Reads reads_of_expressions(const Mapping& mapping, const Registration& registration) {
  std::string expressions;
  for (const MappedColumn& mapped : mapping) {
    if (!mapped.is_plain() && fact_of(mapped) == nullptr) expressions += mapped.expression + "\n";
  }
  return reads_of(expressions, registration);
}

}  // namespace

Select select_rows(const Source& source, const Registration& registration, const TableShape& table,
                   const Member& member, const Mapping& mapping, const CopyFacts& facts) {
  const SourceEngine& engine = *source.engine;
  const std::string rows = registration.ccd
                               ? live_rows(*source.connection, registration, table)
                               : with_facts(engine, engine.own_rows(table),
                                            reads_of_expressions(mapping, registration), facts);
  Select select{map_to(mapping,
                       [&](const MappedColumn& mapped) {
                         return read_fault_point(
                             mapped.target_name,
                             refreshed_value(engine, registration, member, mapped, facts));
                       }),
                rows_where(rows, member.filter.value_or("1 = 1"))};
  if (const Strings groups = groups_of(engine, mapping);
      member.kind->groups_rows() && !groups.empty()) {
    select.from += " GROUP BY " + join(groups, ", ");
  }
  add_masks(select, member, map_to(mapping, [](auto& mapped) { return &mapped; }));
  return select;
}

Select narrowed(Select rows, const std::string& condition) {
  rows.from += fmt::format(" AND ({}\n)", condition);
  return rows;
}

RowBatch read_marker(const Source& source, const Registration& registration, const Mapping& mapping,
                     const CopyFacts& facts, Operation operation) {
  const SourceEngine& engine = *source.engine;
  const std::string columns = join(mapping, ", ", [&](const MappedColumn& mapped) -> std::string {
    if (const Fact* fact = fact_of(mapped)) return fact_sql(engine, *fact, facts, operation);
    if (mapped.is_plain() || mapped.before_image ||
        !reads_of(mapped.expression, registration).no_value())
      return "NULL";
    return engine.as_text(value_in_row(engine, mapped), mapped.type);
  });
  return source.connection->query(
      fmt::format("SELECT {} FROM {}", columns,
                  with_facts(engine, "(SELECT 1) AS ibmsnap_one",
                             reads_of_expressions(mapping, registration), facts, operation)));
}

std::string unreadable(const Registration& registration, const DatabaseError& error) {
  const std::string source = to_string(registration.source);
  std::string others;
  for (const Registration* table : base_tables(registration)) {
    if (table != &registration) others += ", " + to_string(table->source);
    if (table->is_captured() && !table->ccd) others += ", " + to_string(table->cd);
  }
  const std::string remedy =
      error.fault() == Fault::Denied
          ? fmt::format(
                "Run GRANT SELECT ON {}{} TO Apply's role. Under row-level security that needs "
                "BYPASSRLS too.",
                source, others)
          : "If a --column expression or --where is the cause, subscribe again with another; "
            "otherwise run "
            "'synchpoint-apply refresh'.";
  return fmt::format("cannot read {}: {}. {}", source, error.what(), remedy);
}

}  // namespace synchpoint::apply
