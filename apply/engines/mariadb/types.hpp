#pragma once

#include "apply/engines/mariadb/collations.hpp"
#include "apply/ports/meaning.hpp"
#include "apply/ports/target_engine.hpp"
#include "common/engines/mariadb/types.hpp"

// The type mapping to MariaDB and MySQL that docs/types.md describes.
namespace synchpoint::apply {

constexpr std::string_view kMariadbTableOptions = " ENGINE=InnoDB ROW_FORMAT=DYNAMIC";

constexpr int64_t kBytesPerCharacter = 4;
constexpr int64_t kKeyBytes = 3072;         // InnoDB's limit for all parts of an index
constexpr int64_t kFixedKeyPartBytes = 32;  // no type but a string takes more

Strings mariadb_declarations(const std::vector<NewColumn>& columns, const Collations& collations);
// `collation` is the server's one that calls no two strings equal.
// As TargetTypes::familiar_types.
Strings mariadb_familiar_types(const NewColumn& column, const Meaning& meaning,
                               const Collations& collations);
// Those of an ENUM or a SET. Empty if the catalogue may have garbled one.
std::optional<Strings> labels_of(const mariadb::NativeType& type);

std::optional<ValueRule> mariadb_rule(const ColumnType& source, const Column& target,
                                      std::string_view collation);

// A value of a BIT column, so declared, as ones and zeros.
std::string bits_as_text(const std::string& expression, std::string_view declaration);

// The most bytes that one part of a key may take, of those that are `left`. Short ones leave their
// share to the others.
int64_t share_among(std::vector<int64_t> wishes, int64_t left);

}  // namespace synchpoint::apply
