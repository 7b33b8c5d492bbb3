#pragma once

#include "common/control/registration.hpp"

// The publication and the replica identities that decide what the log tells of a table.
namespace synchpoint::capture {

constexpr std::string_view kPublication = "synchpoint";

// A table that holds rows of a registered one: itself, or a leaf partition. Leaves are published
// one by one, each once it has the identity that the application's updates then need.
// partitions.hpp tells how the log comes to carry a new one.
struct Part {
  int64_t oid = 0;
  TableName name;
  bool logged = true;
  bool owned = false;  // by this role
  std::string owner;
  bool has_toast_table = false;
  int64_t file = 0;          // changes when the rows are rewritten or truncated
  int64_t column_stamp = 0;  // changes with any column's definition
  int64_t attachment = 0;
  int64_t key = 0;        // the OID of what enforces it
  int64_t published = 0;  // the OID of its entry in our publication
  bool filtered = false;  // someone gave that entry a row filter or a column list
  std::string identity;   // as ALTER TABLE spells it
  Strings identity_columns;
  Strings defaulted_columns;  // whose old rows show a default that was never written
  Strings variable_columns;
  // Why the application's writes would fail under REPLICA IDENTITY FULL: because of our
  // publication, or whether or not we publish it.
  std::optional<std::string> harm_of_publishing_full;
  std::optional<std::string> other_harm_of_full;
  // The nearest of itself and the tables above it that was attached, and so may have brought rows
  // along. 0 if all were created as partitions.
  int64_t attached = 0;
  Strings unlogged_columns;  // generated ones, before 18
  // Before 14.18, 15.13, 16.9 and 17.5, if a transaction is writing to a table as it is published,
  // the decoder goes on leaving that table out for as long as its session lasts.
  bool must_be_published_at_rest = false;

  bool is_full() const { return identity == "FULL"; }
  const std::optional<std::string>& harm_of_full() const {
    return harm_of_publishing_full ? harm_of_publishing_full : other_harm_of_full;
  }
};

std::vector<Part> read_parts(Connection& source, int64_t table_oid);

// The part as it would be with another replica identity. An index that is gone gives DEFAULT.
Part with_identity(Connection& source, Part part, const std::string& identity);

// Why the log can tell its rows apart only by all their old values, if that is so.
std::optional<std::string> key_needs_full_identity(const Registration& registration,
                                                   const Part& part);
// Why it should carry those: for that reason, for an option or for a member.
std::optional<std::string> need_for_full_identity(const Registration& registration,
                                                  const Part& part);
// Whether it needs that, does not have it yet, and can have it without harm.
bool gets_full_identity(const Registration& registration, const Part& part);
// Why it cannot have that although it needs it, or cannot be published with it.
std::optional<std::string> harm_of_capturing(const Registration& registration, const Part& part);
std::string set_identity(const Part& part, std::string_view identity);
std::string withdrawal(const TableName& table);

// Why the log cannot carry all that the registration needs of this part, with the remedy.
std::optional<std::string> obstacle_to_logging(const Registration& registration, const Part& part);

// One statement that adds the table to the publication while it holds a lock. The lock's `target`
// and `mode` are as LOCK TABLE takes them.
std::string publish_under_lock(const TableName& table, const std::string& target,
                               std::string_view mode);

// What must run before the log carries all that the registration needs of this part.
Strings statements_to_publish(const Registration& registration, const Part& part);

// What must run before the publication exists and carries the signal table.
Strings statements_to_set_up(Connection& source);

// Whether this role may alter the publication, or there is none yet.
bool controls_publication(Connection& source);

}  // namespace synchpoint::capture
