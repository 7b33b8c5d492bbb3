#include "apply/schema/origin.hpp"

#include <fmt/core.h>

#include "apply/store/kept_objects.hpp"

namespace synchpoint::apply {

std::string origin_of(const Index& index) {
  return definition_digest(fmt::format("index {} {} {} {} {}", index.unique, parts_clause(index),
                                       index.method, index.deferral, index.definition));
}

std::string origin_of(const Check& check) { return definition_digest("check " + check.expression); }

std::string origin_of(const Reference& key) { return definition_digest(reference_clause(key)); }

std::string origin_of(const ColumnSchema& column, Addition::Kind kind) {
  std::string state;
  switch (kind) {
    case Addition::Kind::NotNull: state = column.not_null ? "y" : ""; break;
    case Addition::Kind::Default:
      state = column.default_value ? column.default_value->sql : "";
      break;
    case Addition::Kind::UpdateStamp: state = column.stamps_updates ? "y" : ""; break;
    case Addition::Kind::Numbering: state = column.numbering ? "y" : ""; break;
    default:
      state = fmt::format("{} {} {}", column.is_unsigned, column.max_characters.value_or(0),
                          join(column.labels.value_or(Strings()), "\n"));
  }
  return definition_digest(fmt::format("{} {} {}", column.name, static_cast<int>(kind), state));
}

std::set<std::string> origins_in(const TableSchema& table) {
  using Kind = Addition::Kind;
  std::set<std::string> origins;
  for (const Index& index : table.indexes) origins.insert(origin_of(index));
  for (const Check& check : table.checks) origins.insert(origin_of(check));
  for (const Reference& key : table.references) origins.insert(origin_of(key));
  for (const ColumnSchema& column : table.columns) {
    for (const Kind kind :
         {Kind::NotNull, Kind::Default, Kind::UpdateStamp, Kind::Numbering, Kind::Check})
      origins.insert(origin_of(column, kind));
  }
  return origins;
}

}  // namespace synchpoint::apply
