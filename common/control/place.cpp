#include "common/control/place.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "common/base/file_descriptor.hpp"
#include "common/base/host.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/rule.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint {
namespace {

// Each host that runs a program may know the database by another name.
constexpr size_t kNamesKept = 4;

const char* table_of(Side side) { return side == Side::Source ? "restart" : "target"; }

// An inode's number is given out again, but not with the same time of birth.
Place place_of_file(const std::string& path) {
  struct statx file {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_BTIME, &file) != 0)
    throw Failure("cannot look at {}: {}", path, last_system_error());
  return {{fmt::format("{} on {}", std::filesystem::canonical(path).string(), host_name())},
          fmt::format("{} {}.{}", file.stx_ino, file.stx_btime.tv_sec, file.stx_btime.tv_nsec)};
}

// Sources on several hosts may share a distribution database, and each be "localhost" to itself.
std::string name_of(const Connection& database) {
  const std::string name = database.address().database();
  const bool is_local =
      any_of(Strings{"://localhost", "://127.", "://[::1]", ":///"},
             [&name](auto& host) { return name.find(host) != std::string::npos; });
  return is_local && database.is_distributed() ? name + " on " + host_name() : name;
}

Connection& keeper_of(Connection& database, Side side) {
  return side == Side::Source ? database.store() : database;
}

void store(Connection& database, Side side, const Place& place) {
  ControlTables(keeper_of(database, side))
      .update(table_of(side),
              {{"place_names", list_to_json(place.names)}, {"place_instance", place.instance}}, {});
}

}  // namespace

bool Place::includes(const Place& here) const {
  return contains(names, here.names.back()) || (!instance.empty() && instance == here.instance);
}

Place place_of(Connection& database) {
  const Dialect& dialect = database.dialect();
  if (const auto path = dialect.file_of(database)) return place_of_file(*path);
  const auto query = dialect.own_sql("instance");
  return {{name_of(database)}, query ? database.query_value(*query).value_or("") : ""};
}

std::optional<Place> stored_place(Connection& database, Side side) {
  const RowBatch rows = ControlTables(keeper_of(database, side))
                            .select(table_of(side), "place_names, place_instance", {});
  if (rows.empty() || !rows[0][0]) return std::nullopt;
  Fields fields(rows[0]);
  Place place{list_from_json(fields.text()), fields.text()};
  return place.names.empty() ? std::nullopt : std::optional(place);
}

std::optional<std::string> place_problem(Connection& database, Side side) {
  const std::optional<Place> stored = stored_place(database, side);
  if (!stored || stored->includes(place_of(database))) return std::nullopt;
  const bool is_source = side == Side::Source;
  return fmt::format(
      "{0} has the id of the {1} at {2}. If it has taken that one's place, as after a move or a "
      "failover, run 'synchpoint-{3} moved' on it. If it is a copy, run 'synchpoint-{3} new-id' on "
      "it.",
      database.address().label(), is_source ? "source" : "target", stored->names.back(),
      is_source ? "capture" : "apply");
}

void require_own_place(Connection& database, Side side) {
  if (const auto problem = place_problem(database, side)) throw UsageError("{}", *problem);
}

void keep_place(Connection& database, Side side) {
  require_own_place(database, side);
  const Place stored = stored_place(database, side).value_or(Place());
  const Place here = place_of(database);
  Place next{stored.names, here.instance};
  if (!contains(next.names, here.names.back())) next.names.push_back(here.names.back());
  if (next.names.size() > kNamesKept) next.names.erase(next.names.begin());
  if (next != stored) store(database, side, next);
}

void claim_place(Connection& database, Side side) { store(database, side, place_of(database)); }

}  // namespace synchpoint
