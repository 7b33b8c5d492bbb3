#pragma once

#include "common/source/register_engine.hpp"

// How a source table's columns become a CD table's. These functions touch no database: they edit
// a Registration, and return the statements that make the CD table match it.
namespace synchpoint::capture {

// The columns that every CD table begins with.
const Strings& cd_header_columns();
// Those, then the new values, then the before images.
Strings cd_columns(const Registration& registration);

// `columns` is empty to take them all. The id and the CD table's name are left to the caller.
Registration plan_registration(const RegisterEngine& engine, const TableShape& table,
                               const RegistrationOptions& options, const Strings& columns);

std::string create_cd_table(const RegisterEngine& engine, const Registration& registration);

struct Evolution {
  Strings statements;
  Strings changes;                   // in words; empty if the registration is as it was
  std::optional<std::string> doubt;  // why copies must be refreshed
};

// Makes the registration follow its table. `now` is the newest position that a CD row can have.
Evolution evolve(const RegisterEngine& engine, Registration& registration, const TableShape& table,
                 Position now);

// Gives each live column a before image, unless it has one.
Strings add_before_images(const RegisterEngine& engine, Registration& registration);

}  // namespace synchpoint::capture
