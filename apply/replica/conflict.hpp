#pragma once

#include "apply/replica/image.hpp"
#include "apply/store/source_control.hpp"

namespace synchpoint::apply {

// One change of a replica's, on its way to the master.
struct Write {
  Edit edit;
  Operation operation;
  Position position;
  int64_t intent = 0;
  // Tells what is accepted or rejected whole: 0 for the transaction at its position, and otherwise
  // the number that UnitFinder gives a run of changes.
  int64_t unit = 0;
  Timestamp time;

  bool is_of_one_unit_with(const Write& other) const {
    return unit == other.unit && (unit != 0 || position == other.position);
  }
};
using Writes = std::span<const Write>;

enum class ConflictType {
  UpdateUpdate,
  UpdateDelete,
  DeleteUpdate,
  InsertInsert,
  Unique,
  ForeignKey,
  Value,
  Truncate,
  Dependent,
  Transaction,
  Cascade
};

// Of a whole unit, as the UOW table has it.
enum class RejectionCode : char {
  Accepted = '0',
  Conflict = '1',
  Dependent = '2',
  Constraint = '3'
};

// A row of ibmsnap_conflicts.
struct Conflict {
  const Write* write;
  ConflictType type;
  RejectionCode code;
  Image master;
  Image final_row;
  std::optional<std::string> detail;
};

void record_conflicts(Connection& master, const Reader& reader,
                      const std::vector<Conflict>& conflicts);

// What the conflicts of some positions come to.
struct Verdicts {
  int64_t conflicts = 0;
  int64_t rejected_units = 0;
  std::map<Position, RejectionCode> codes;  // of those with a rejected unit
  std::vector<TableName> truncated;         // by the master's names
};
Verdicts read_verdicts(Connection& master, const Reader& reader, Timestamp since, Position after,
                       Position through);

// Those that nobody has acknowledged.
int64_t count_rejected_units(Connection& master, const std::string& target_id,
                             const std::string& set_name);

}  // namespace synchpoint::apply
