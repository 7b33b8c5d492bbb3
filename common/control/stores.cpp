#include "common/control/stores.hpp"

#include <set>

#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint {
namespace {

// Empty if its number is free, as after an installation that was interrupted.
std::optional<StoreFacts> read_store(Connection& store) {
  const ControlTables control(store);
  StoreFacts facts{store.address().store_number()};
  try {
    if (!control.exists("register") || control.select("register", "1", {}, "LIMIT 1").empty())
      return std::nullopt;
    // The database's own may be of an earlier release, and is not ours to migrate.
    const bool is_current =
        !control.select("register", "1", {{"arch_level", kLayoutLevel}}, "LIMIT 1").empty();
    if (!is_current || tenant_of(store) != Tenant::Guest) return facts;
    facts.source_id = Fields(control.select("restart", "source_id", {})[0]).text();
    facts.place = stored_place(store, Side::Source);
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;
  }
  return facts;
}

}  // namespace

std::vector<StoreFacts> list_stores(Connection& distribution) {
  std::set<int> numbers{1};
  for (const Row row : distribution.query(distribution.dialect().own_sql("stores").value()))
    numbers.insert(Fields(row).small_integer());
  const int own_number = distribution.address().store_number();
  std::vector<StoreFacts> stores;
  for (const int number : numbers) {
    distribution.use_store(number);
    if (auto facts = read_store(distribution)) stores.push_back(std::move(*facts));
  }
  distribution.use_store(own_number);
  return stores;
}

void find_store(Connection& source, Connection& distribution) {
  const Dialect& dialect = source.dialect();
  if (!dialect.own_sql("stores"))
    throw UsageError("a {} source keeps its changes itself. Leave out --distribution.",
                     dialect.name());
  if (distribution.dialect().engine() != dialect.engine()) {
    throw UsageError("the distribution database of a {0} source must be {0} too, and {1} is not",
                     dialect.name(), distribution.address().label());
  }
  const Place here = place_of(source);
  if (here.instance == place_of(distribution).instance)
    throw UsageError("--distribution names the source itself. Name another database, or none.");
  const std::vector<StoreFacts> stores = list_stores(distribution);
  const StoreFacts* own = find_by(
      stores, [&here](auto& store) { return store.place && store.place->includes(here); }, true);
  int number = own != nullptr ? own->number : 1;
  while (own == nullptr && find_by(stores, &StoreFacts::number, number) != nullptr) ++number;
  distribution.use_store(number);
}

}  // namespace synchpoint
