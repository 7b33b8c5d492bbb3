#pragma once

#include <string>

#include "tests/support/database.hpp"
#include "tests/support/dice.hpp"

namespace harness {

// Random transactions over four small tables, with so few values that they keep being reused:
//   team    a primary key, two more unique keys, and a foreign key to itself
//   player  a primary key, another unique key, and a foreign key to team that cascades
//   step    a deferrable primary key
//   tally   no key
// In team and player, `born` is a number that a row keeps for life.
class Workload {
 public:
  Workload(Database& source, Dice& dice);

  // Creates team and player with the source's constraints, and a column `local` of their own.
  static void create_copies(Database& target);

  void commit_transactions(int count);

 private:
  void run_transaction();
  std::string draw_statement();

  Database& source_;
  Dice& dice_;
};

}  // namespace harness
