// The objects of a schema, each in its own engine's words. Reading them in the same way at two
// databases of one engine tells how those differ, and what to run about it.
#pragma once

#include <optional>

#include "common/base/table_name.hpp"

namespace synchpoint::apply {

struct SchemaObject {
  // When it is made.
  enum class Stage {
    Ground,  // before the tables, which may need it
    Table,   // with its table, since Apply needs it to write rows
    Rest,    // once the rows are there
  };

  enum class Role {
    None,
    HoldsRows,    // so it is never dropped in order to be made again
    Restricts,    // it may refuse a row: a unique key or a check
    Refers,       // a foreign key
    Computes,     // a value that is stored
    Acts,         // on writes or by the clock, as a trigger does
    ReadsTables,  // a view
    Guards,       // a table's rows from those who may read it
    Opens,        // a grant
  };

  std::string kind;  // these two name it: "index" and "public.by_mail"
  std::string name;
  std::string bare_name;          // as another engine might have it
  std::optional<TableName> home;  // the table that it belongs to, or whose partition does
  std::string subject;            // of an owner or a grant
  Stage stage = Stage::Rest;
  Role role = Role::None;
  bool is_planned = false;   // TableSchema or Sequence tells of it too, or it needs no counterpart
  bool is_vacant = false;    // it says that there is no such thing
  bool is_stand_in = false;  // Apply has made it for lack of the source's own
  bool is_part_of_table = false;  // its table's statement makes it too

  std::string text;  // the same for two that are alike
  Strings create;    // none if it cannot be read, or not be made by itself
  Strings alter;     // make one that is there like this; if none, it is dropped and made again
  Strings drop;
  bool may_cascade = false;  // CASCADE may follow `drop`, and would take no rows along

  // For one that must not act while Apply writes: how it is made until then, and what is run when
  // the set ends. One that `is_suspendable` needs neither where Apply's session suspends triggers.
  Strings quiet_create;
  Strings wake;
  bool is_suspendable = false;
  Strings quieten;  // for one that is there; if none, it is dropped and made quiet
  // In that case, these show beforehand that it can be made again. The last tidies up after them.
  Strings trial;

  std::string title() const { return kind + " " + name; }
};

using SchemaObjects = std::vector<SchemaObject>;

struct Sequence {
  struct State {
    int64_t value = 0;
    bool is_given = false;  // otherwise it is the next
  };

  TableName name;
  bool is_free = false;  // no column owns it
  int64_t step = 1;
  int64_t least = 1;
  int64_t most = 1;
  bool cycles = false;
  std::optional<State> state;  // empty if this user may not read it

  // Whether it would give a number that `other` has given.
  bool is_behind(const Sequence& other) const;
};

}  // namespace synchpoint::apply
