// The rows by which a CCD is a source in its own database. Those functions that take a member do
// nothing unless it has a ccd_registration. All but the first work in the caller's transaction.
#pragma once

#include "apply/mapping/mapping_update.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// Creates the tables that every source has, unless they are there.
void provide_register(Target& target);
// Capture counts its own from 1.
int new_ccd_id();
// Whether a member of this kind, with this mapping, could be subscribed to.
bool can_be_a_source(const Member& member, const Mapping& mapping, const Registration& source);

// The member's table as its readers see it, with its live columns.
Registration as_source(const TargetTypes& engine, const Member& member, const Mapping& mapping);
// Makes or renews the member's row and its columns. That of a CCD which is not complete also names
// it as the internal CCD of `source`, unless that has one.
void register_ccd(Target& target, const std::string& set_name, const Member& member,
                  const Mapping& mapping, const Registration& source,
                  const std::vector<ColumnRename>& renames = {});
// The same for a table that no member feeds; `ccd` has its live columns. Returns whether that
// changed anything.
bool save_ccd_registration(Connection& database, Registration ccd,
                           const std::vector<ColumnRename>& renames = {});
void erase_ccd_registration(Connection& database, int id);
void withdraw_ccd(Connection& database, const Member& member);

// What to tell a user who lacks the rights for that.
std::string not_registered(const Member& member, const DatabaseError& error);

// None if the database has no register.
Registrations registered_ccds(Connection& database);
// The names of the sets that have subscribed to a CCD.
Strings readers_of(Connection& database, const TableName& ccd);

}  // namespace synchpoint::apply
