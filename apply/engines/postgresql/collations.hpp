#pragma once

#include "apply/ports/source_engine.hpp"

namespace synchpoint::apply {

Collation database_collation(Connection& database);
std::string collation_options(Connection& database, int64_t oid);

// Finds the collations by which a target's columns sort and compare as their source's do.
class TargetCollations {
 public:
  explicit TargetCollations(Connection& target) : target_(target) {}

  void set_source_default(std::optional<Collation> collation);

  // What follows COLLATE. Empty if the target's default will do, or if it has none like the
  // source's default.
  std::string name_for(const ColumnType& source);
  // The name of the collation that the type needs, if the target lacks it.
  std::optional<std::string> missing_for(const ColumnType& source);

 private:
  // By its name, in whichever schema, so that the user can create a stand-in.
  std::optional<std::string> find_named(const std::string& spelt);
  // Creates it if the server can.
  std::optional<std::string> provide(const Collation& collation);

  Connection& target_;
  std::optional<Collation> own_default_;
  std::optional<Collation> source_default_;  // if that is another
};

}  // namespace synchpoint::apply
