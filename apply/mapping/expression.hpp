#pragma once

#include "apply/model/facts.hpp"
#include "apply/set/endpoints.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

// The next two throw UsageError with the server's reason. Call them outside a transaction.

// Gives the mapping's expressions their types, as the source now has them, and finds which can be
// compared.
void examine_expressions(Source& source, const Registration& registration, const Member& member,
                         Mapping& mapping);
// The member's predicates on rows and on changes.
void examine_filters(Source& source, const Registration& registration, const Member& member);

// Whether any of those reads another table, or uses what the user has defined.
bool uses_users_objects(Source& source, const Registration& registration, const Member& member,
                        Mapping mapping);

// The facts that the rows of a refresh get in place of those of a change.
struct CopyFacts {
  Position position;
  Timestamp time;
  int64_t intent = kCopyIntent;
};

// What a row of a refresh has for the fact, as a constant.
std::string fact_sql(const SourceEngine& engine, const Fact& fact, const CopyFacts& facts,
                     Operation operation);
// What follows `rows` after FROM, so that an expression which reads facts finds them.
std::string with_facts(const SourceEngine& engine, const std::string& rows, const Reads& reads,
                       const CopyFacts& facts = {}, Operation operation = Operation::Insert);

// The expressions that an aggregate groups by.
Strings groups_of(const SourceEngine& engine, const Mapping& mapping);

// The value of a column, in the scope of a source row.
std::string value_in_row(const SourceEngine& engine, const MappedColumn& mapped);

}  // namespace synchpoint::apply
