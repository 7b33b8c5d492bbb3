#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <memory>
#include "common/base/timestamp.hpp"
#include "common/control/row_scope.hpp"
#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint {

enum class Operation : char { Insert = 'I', Update = 'U', Delete = 'D', Truncate = 'T' };

enum class RegistrationState : char { Inactive = 'I', Active = 'A', Stopped = 'S', Dropped = 'D' };

// A row of ibmsnap_regcols: one column of the source table, for as long as it had one type.
struct RegisteredColumn {
  int number = 0;
  int id = 0;  // Column::id
  std::string name;
  std::optional<std::string> former_name;
  ColumnType type;
  std::optional<std::string> generation;  // the log omits it, so Apply computes it
  int key_position = 0;                   // from 1; 0 outside the key
  std::optional<std::string> cd_column;
  std::optional<std::string> before_column;
  // Set once it is dropped or retyped: no CD row after this position has a value for it.
  std::optional<Position> last_synchpoint;
  // If it was added with a constant default: that value, in the common form. The CD rows up to the
  // place below are from before, and have NULL instead.
  std::optional<std::string> initial_value;
  Position initial_commitseq;
  int64_t initial_intentseq = 0;
  // Where the lines of packs have those two CD columns; 0 if they do not.
  int cd_field = 0;
  int before_field = 0;

  bool operator==(const RegisteredColumn&) const = default;
  bool retired() const { return last_synchpoint.has_value(); }
  bool replicated() const { return cd_column || generation; }
};

struct RegistrationOptions {
  bool before_images = false;
  bool update_as_delete_insert = false;
  bool skip_unchanged_rows = false;
  bool all_columns = true;

  bool operator==(const RegistrationOptions&) const = default;
};

// How much of a changed row the CD table must tell. Each includes those before it. They cost the
// application more and more, so Capture gives only what a member asks for; see row_detail.hpp.
enum class RowDetail : uint8_t {
  Key,           // the new row, but for large values that an update left alone, and the old key
  LargeValues,   // those values too
  DeletedRows,   // all values of a deleted row
  BeforeImages,  // all old values of an updated row
};
// As control tables spell it.
char code_of(RowDetail detail);
RowDetail row_detail_coded(char code);

// What a member asks of the database that holds its changes.
enum class StoreNeed : char {
  None = 'N',
  Locale = 'L',  // it works out something from text, as the source would
  Source = 'S',  // the source's own tables, types or functions
};

// The positions of the newest CD rows that fall short of each RowDetail.
struct Omissions {
  std::optional<Position> large_values;
  std::optional<Position> deleted_rows;
  std::optional<Position> before_images;

  bool operator==(const Omissions&) const = default;
};

// The CD column that lists the large values which an update left out, by their columns' ids.
constexpr const char* kUnchangedColumn = "ibmsnap_unchanged";

constexpr const char* kCascadeReason =
    "a foreign key may have cascaded to it, which the log does not show";
// The start of the name of a before image.
constexpr std::string_view kBeforePrefix = "x_";

// Stands for a target's id in the prune rows by which a replica keeps its changes for the master.
constexpr const char* kMasterReader = "master";

// What the register says of a CCD table, which holds its own changes.
struct CcdFacts {
  std::string feed;  // the CCDs of one feed share their positions
  bool condensed = false;
  bool complete = false;
  bool all_rows = true;  // of its own source
  bool uow_columns = false;
  bool login_column = false;
  std::optional<Position> synchpoint;
  std::optional<Timestamp> synchtime;
};

struct ViewBasis;

// A row of ibmsnap_register, or the like for a view of registered tables.
struct Registration {
  int id = 0;  // survives a rename; registering anew gives another
  TableName source;
  TableName cd;
  std::optional<Position> cd_old_synchpoint;  // CD rows up to here are pruned
  std::optional<Position> cd_new_synchpoint;  // the newest CD row
  bool disable_refresh = false;
  bool detects_conflicts = true;  // when a replica's changes are uploaded to it
  bool recapture = true;          // otherwise Apply's own writes to it are passed over
  RegistrationOptions options;
  RowDetail row_detail = RowDetail::Key;       // the most that any member asks for
  std::optional<std::string> detail_obstacle;  // why the log does not carry that
  bool detail_is_refused = false;  // because it would make the application's writes fail
  Omissions omissions;
  bool deferrable_key = false;
  RegistrationState state = RegistrationState::Inactive;
  std::optional<std::string> state_info;
  int shape_level = 1;  // rises with each change to the columns, their types or the name
  // A copy made before this position lacks changes that the log did not show.
  std::optional<Position> reload_synchpoint;
  std::optional<std::string> reload_reason;
  ReloadScopes reload_scopes;
  int reload_level = 0;  // copies made at another level must be made again
  // Some changes up to this position were never captured.
  std::optional<Position> gap_synchpoint;
  std::optional<std::string> gap_reason;
  // The newest row of ibmsnap_cascades that may have reached this table.
  std::optional<Position> cascade_synchpoint;
  std::optional<std::string> writer_horizon;  // older transactions may have written unlogged
  std::string fingerprint;                    // the engine's notes on the table; Capture's alone
  std::vector<TableName> former_names;        // a table that takes one of these is registered too
  std::optional<TableName> internal_ccd;
  std::optional<CcdFacts> ccd;
  std::shared_ptr<const ViewBasis> view;
  std::vector<RegisteredColumn> columns;

  // If not, this only describes a table or view that is read whole each time.
  bool is_captured() const { return id != 0; }
  bool has_before_images() const {
    return options.before_images || row_detail == RowDetail::BeforeImages;
  }
  // What it is called once another table has taken its name.
  TableName displaced_name() const;
  bool is_displaced() const;
  // It stands for a table that the source has under its name, as far as Capture has read.
  bool holds_name() const { return state != RegistrationState::Dropped && !is_displaced(); }
  void rename(const TableName& name);
  // For a reader that cannot follow cascades: makes the newest count as a reload and a gap.
  void miss_cascades();
  // Those that the DBA makes in SQL.
  void keep_settings_of(const Registration& old) {
    disable_refresh = old.disable_refresh;
    detects_conflicts = old.detects_conflicts;
  }
  // The live columns of the key, in its order.
  Strings key() const;
  const RegisteredColumn* live_column(int column_id) const;
  // A deferrable key may hold a value twice within a transaction, so it does not tell rows apart.
  bool identified_by_whole_row() const { return deferrable_key || key().empty(); }
};

using Registrations = std::map<int, Registration>;

// Capture's tables, without their columns and fingerprints, which are large and seldom needed.
Registrations read_register(Connection& source);
// The same for the CCDs.
Registrations read_ccd_register(Connection& source);
std::vector<RegisteredColumn> read_columns(Connection& source, int registration_id);
void save_columns(Connection& source, const Registration& registration);
// All of the register's row but cd_old_synchpoint, which is the pruner's, and the DBA's settings.
void save_registration(Connection& source, const Registration& registration);
Registrations read_whole_register(Connection& source);

// Rewriting each busy table's row at each of Capture's commits would log more than the changes do.
// So for up to a second the global row says instead how far back from its own position are those
// that move with each change. The functions above take that in.
std::string spell_recent_positions(const Registration& registration, Position since, Position now);
// The registrations that the global row speaks for.
std::vector<int> recent_registrations(Connection& source);

const Registration* find_registration(const Registrations& all, const TableName& source);
std::vector<TableName> source_names(const Registrations& all);

}  // namespace synchpoint
