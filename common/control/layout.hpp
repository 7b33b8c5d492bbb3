#pragma once

#include <span>

#include "common/db/connection.hpp"

namespace synchpoint {

// The layout of the control tables that this build reads and writes, kept in their arch_level.
constexpr int kLayoutLevel = 2;

// A database may hold both sets of control tables, each at its own level.
enum class Side { Source, Target };

// Brings one side's tables from the level before `to_level`. It runs in a transaction, but must be
// safe to repeat: MariaDB commits DDL by itself.
struct Migration {
  Side side;
  int to_level;
  void (*run)(Connection&);
};

struct Layout {
  int level;
  std::span<const Migration> migrations;
};

Layout current_layout();

// Whether this side's control tables exist. Older ones are migrated; newer ones are refused with
// a UsageError.
bool open_control_tables(Connection& connection, Side side, Layout layout = current_layout());

// For whom the tables of Capture are that a connection sees: a CCD makes its database a source
// with only some of them, and a distribution database has those of guests.
enum class Tenant { None, Own, Guest };
Tenant tenant_of(Connection& database);

// In the source's store.
bool capture_is_installed(Connection& source);
// Throws UsageError unless it is.
void require_source_tables(Connection& source);
// Throws UsageError if it is given a distribution database, and has such tables itself.
void require_no_own_capture(Connection& source);

// Throws UsageError if another program has raised the level since the tables were opened.
void require_known_level(const Connection& connection, int64_t level,
                         Layout layout = current_layout());

// What both programs may need in one database, and so goes only with the last of them.

// The tables of register_tables.sql, unless Capture or a complete CCD makes the database a source.
void drop_unused_register(Connection& connection);

// The schema of the control tables, or a SQLite file's lock file, if no control table is left.
void remove_leftovers(Connection& connection);

}  // namespace synchpoint
