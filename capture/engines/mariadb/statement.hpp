#pragma once

#include <functional>
#include <optional>
#include "common/base/sql_words.hpp"
#include "common/base/table_name.hpp"
#include "common/engines/mariadb/partitions.hpp"

namespace synchpoint::capture {

// What an ALTER TABLE does to one column.
struct ColumnEdit {
  std::optional<std::string> old_name;  // empty if it is added
  std::optional<std::string> name;      // empty if it is dropped
  std::optional<std::string> type;  // if it is defined: the first word, and any numbers after it
  bool fills_rows = false;          // its definition may give values to the rows that are there
  // If that is one literal. It is empty for a NOT NULL column that has no default.
  std::optional<std::string> constant;
  bool is_quoted = false;
};

// A statement of the log, read as far as Capture needs. What it does not understand counts as a
// write.
struct Statement {
  enum class Kind {
    Harmless,
    Begin,
    Commit,
    Rollback,
    Savepoint,
    RollbackTo,
    XaStart,
    XaEnd,
    XaCommit,
    XaRollback,
    Write,
    Truncate,
    Alter,
    Create,
    Replace,
    Drop,
    DropDatabase,
    Rename
  };

  Kind kind = Kind::Harmless;
  std::string subject;            // a savepoint, or an XA transaction
  Strings words;                  // of a write or a query: all that may be names, in lower case
  std::string database;           // of the session, as `tables` have it
  std::vector<TableName> tables;  // that DDL names; the altered one first
  std::vector<std::pair<TableName, TableName>> renames;  // in their order

  std::vector<ColumnEdit> columns;
  PartitionEdit partitions;
  bool drops_index = false;
  bool adds_cascade = false;
  std::optional<std::string> rewrite;  // the words with which it may change rows
  bool moves_rows = false;             // it may add or remove rows too, which a history would miss
  bool is_strict = false;              // it fails where it would otherwise cut a value

  bool selects = false;  // it fills a new table by a query, which may call a function that writes
  bool drops_detour = false;  // it takes away or replaces a view, a trigger or a routine
  bool adds_trigger = false;
  bool creates_temporary = false;
  bool may_mean_temporary = false;  // its session, or its routine, has used such a table
  bool is_conditional = false;      // a CREATE TABLE IF NOT EXISTS

  bool is_ddl() const { return kind >= Kind::Alter; }
};

// `own_name` gets each table with its database, which is `database` if the text names none.
Statement parse_statement(std::string_view sql, const Lexicon& lexicon, const std::string& database,
                          const std::function<TableName(TableName)>& own_name);

}  // namespace synchpoint::capture
