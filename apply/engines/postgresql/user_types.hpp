#pragma once

// Keeps a PostgreSQL target's enums, domains, composites, ranges and collations like its source's.
//
// One that is missing is created. An enum gets new labels, and a domain loses the checks that its
// source has lost. Any other difference takes a new type, as it did at the source: the old one is
// renamed aside, and each column that has it is retyped when its member next follows its source.
// That is done only to what serves a table that Apply created.

#include <vector>

#include "apply/engines/postgresql/collations.hpp"
#include "apply/ports/source_engine.hpp"
#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::apply {

// `needed` is SQL that ends in a WITH query of that name; see sql/postgresql/type_definitions.sql.
std::vector<TypeDefinition> read_type_definitions(Connection& database, const std::string& needed,
                                                  const Params& params);
TypeDefinition collation_definition(Connection& database, const TableName& name, int64_t oid);

// Its schema must exist.
void provide_type(Connection& target, TargetCollations& collations, const TypeDefinition& wanted);
// Those that were renamed aside, and that nothing uses any more.
void drop_superseded_types(Connection& target);

// Gives the target's type `own`, and the type beneath it if it is a domain, the names that they
// have in `renamed`. A different type that has such a name is moved out of the way. The schemas of
// the new names are passed to `provide_schema` first.
void rename_types(Connection& target, const ColumnType& own, const ColumnType& renamed,
                  const std::function<void(const std::string&)>& provide_schema);

}  // namespace synchpoint::apply
