#pragma once

#include <functional>
#include <string>

#include "common/db/table_shape.hpp"

namespace synchpoint::apply {

// Chooses the collations of the strings at a MariaDB or MySQL target.
class Collations {
 public:
  // `exact` is the server's one that calls no two strings equal. `has` tells the others.
  Collations(std::string_view exact, std::function<bool(const std::string&)> has)
      : exact_(exact), has_(std::move(has)) {}

  std::string_view exact() const { return exact_; }
  bool are_mariadbs() const { return exact_.ends_with("nopad_bin"); }
  // A MariaDB or MySQL source's own, or else its nearest like. For other sources, the exact one.
  std::string for_source(const ColumnType& source) const;

  // One that ignores letter case and no more, if the server has one; or else the exact one.
  std::string caseless() const;

 private:
  std::string nearest_to(const std::string& collation) const;

  std::string_view exact_;
  std::function<bool(const std::string&)> has_;
};

// Those of any MariaDB server, for a script.
Collations mariadb_collations();

// The character set that a collation belongs to.
std::string charset_of(std::string_view collation);

}  // namespace synchpoint::apply
