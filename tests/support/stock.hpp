// The table that the tests of target kinds share, and ways to change it and to look at its CCDs.
#pragma once

#include "tests/support/dice.hpp"
#include "tests/support/harness.hpp"

namespace harness {

// stock (id, name, count), with the rows (1, 'a', 10) and (2, 'b', 20), registered.
void create_stock(Database& source, const Words& registration = {});
// One transaction that inserts, updates, moves keys, deletes and, seldom, truncates.
void change_stock(Database& source, Dice& dice);

// A history's rows in their order, and a condensed CCD's by id; each begins with its operation.
std::string history_of(Database& target, const std::string& columns,
                       const std::string& table = "stock");
std::string latest_of(Database& target, const std::string& columns,
                      const std::string& table = "stock");
// The types of its rows in ibmsnap_history_notes, run together.
std::string notes_of(Database& target);

// A target of each engine, for members that are subscribed with the flags of `kind`.
struct StockTarget : EveryTarget {
  explicit StockTarget(Words flags = {}) : kind(std::move(flags)) {}

  // Creates stock, subscribes it and runs the first cycle.
  void begin(const Words& flags = {}, const Words& registration = {});
  // Runs the SQL at the source, and replicates it.
  void change(const std::string& sql);
  [[nodiscard]] Result attempt(const Words& flags);

  Words kind;
};

}  // namespace harness
