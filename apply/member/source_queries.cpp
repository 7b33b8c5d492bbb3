#include "apply/member/source_queries.hpp"

#include "apply/ccd/live_rows.hpp"
#include "apply/view/view_basis.hpp"
#include "common/fault_point.hpp"

namespace synchpoint::apply {
namespace {

std::string constant(const SourceEngine& engine, const Fact& fact, const CopyFacts& facts,
                     Operation operation) {
  const std::string value =
      fact.name == kCommitSeq   ? std::to_string(facts.position.value)
      : fact.name == kIntentSeq ? std::to_string(facts.intent)
      : fact.name == kOperation ? fmt::format("'{}'", static_cast<char>(operation))
      : fact.name == kLogMarker ? fmt::format("'{}+00'", to_string(facts.time))
                                : "NULL";
  return engine.typed(value, fact.type);
}

// A constant is in the common form as it stands.
std::string refreshed_value(const SourceEngine& engine, const Registration& registration,
                            const Member& member, const MappedColumn& mapped,
                            const CopyFacts& facts) {
  if (mapped.before_image) return engine.typed("NULL", mapped.type);
  const Fact* fact = fact_of(mapped);
  // A row of a CCD has its own commit time, which a history could not put in order.
  if (fact != nullptr &&
      (!registration.ccd || fact->home == Fact::Home::Change || member.form.is_history())) {
    const std::string value = constant(engine, *fact, facts, Operation::Insert);
    return fact->name == kIntentSeq && member.form.is_history() ? value + " + row_number() OVER ()"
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

std::string value_in_row(const SourceEngine& engine, const MappedColumn& mapped) {
  return mapped.is_plain() ? quote(*mapped.source_name)
                           : engine.typed(mapped.expression, mapped.type);
}

Strings groups_of(const SourceEngine& engine, const Mapping& mapping) {
  Strings groups;
  for (const MappedColumn& mapped : mapping) {
    if (mapped.is_key) groups.push_back(value_in_row(engine, mapped));
  }
  return groups;
}

std::string with_facts(const SourceEngine& engine, const std::string& rows, const Reads& reads,
                       const CopyFacts& facts, Operation operation) {
  Strings values = map_to(reads.facts, [&](const Fact* fact) {
    return constant(engine, *fact, facts, operation) + " AS " + fact->name;
  });
  for (const RegisteredColumn* column : reads.before_images) {
    values.push_back(engine.typed("NULL", column->type) + " AS " +
                     quote(column->before_column.value()));
  }
  if (values.empty()) return rows;
  return fmt::format("{} CROSS JOIN (SELECT {}) AS ibmsnap_facts", rows, join(values, ", "));
}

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
      member.form.is_aggregate() && !groups.empty()) {
    select.from += " GROUP BY " + join(groups, ", ");
  }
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
    if (const Fact* fact = fact_of(mapped)) return constant(engine, *fact, facts, operation);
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
