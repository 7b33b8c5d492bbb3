#pragma once

#include "apply/model/subscription.hpp"
#include "common/control/registration.hpp"

// Which target column gets what. These functions touch no database.
namespace synchpoint::apply {

MappedColumn plain_mapping(const Member& member, const RegisteredColumn& column);
// `wish`, numbered if the mapping has that name.
std::string free_name(const std::string& wish, const Mapping& mapping);
// Every column that the registration captures, under its own name.
Mapping default_mapping(const Member& member, const Registration& registration);

bool is_fed_by(const Mapping& mapping, const std::string& source_name);

// Whether the user has kept a column out, or masked it by an expression. A new column or table may
// hold the same values, so the member and its set then take neither until they are told to.
bool withholds_columns(const Member& member, const Mapping& mapping);

void add_uow_columns(Mapping& mapping, bool with_login);
// Makes the mapping's before images those that the member asks for.
void map_before_images(const Member& member, const Registration& registration, Mapping& mapping);

// Null if there is none, as for the next.
const MappedColumn* before_image_of(const MappedColumn& mapped, const Mapping& mapping);
const RegisteredColumn* live_column_named(const Registration& registration,
                                          const std::string& name);
// The registered column that a plain mapping reads; for a dropped one, its last version.
const RegisteredColumn* source_column(const Registration& registration, const MappedColumn& mapped);
// All the versions of it, one for each type that it has had, whose values the mapping takes.
std::vector<const RegisteredColumn*> source_versions(const Registration& registration,
                                                     const MappedColumn& mapped);

}  // namespace synchpoint::apply
