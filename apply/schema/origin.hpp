// Texts that stand for the parts of a source's table, and change when those do. By them a set knows
// which of its target's indexes and constraints have outlived their source's.
#pragma once

#include <set>

#include "apply/ports/addition.hpp"

namespace synchpoint::apply {

std::string origin_of(const Index& index);
std::string origin_of(const Check& check);
std::string origin_of(const Reference& key);
// With Kind::Check, of the limits that its type sets.
std::string origin_of(const ColumnSchema& column, Addition::Kind kind);

std::set<std::string> origins_in(const TableSchema& table);

}  // namespace synchpoint::apply
