// Keeps registrations as their tables were at the point of the log that is being read.
//
//   1. A DDL statement tells which tables and columns came, went or were renamed. Their types are
//      taken from the catalogue, which may be ahead of the log.
//   2. So each table map is compared with the registration before its rows are used. If they
//   differ,
//      the registration takes the map's columns, and its targets are refreshed.
//   3. Now and then the catalogue is read, and then the log's end. If the reader gets there without
//      meeting DDL, any difference is a change that was not logged or not understood, and is
//      followed with a refresh.
#pragma once

#include "capture/engines/mariadb/binlog_table_map.hpp"
#include "capture/engines/mariadb/statement.hpp"
#include "capture/log/log_reader.hpp"
#include "common/engines/mariadb/cascades.hpp"
#include "common/engines/mariadb/fingerprint.hpp"

namespace synchpoint::capture {

// A table map, and what its table is to the register.
struct LoggedTable {
  LoggedTable(std::string_view body, Server& server);

  // Looks it up again if the register has changed.
  void resolve(CatalogListener& catalog, Server& server);
  // With the types that its rows have. The log spells UUID and INET6 as BINARY(16), so `known`
  // settles those.
  TableShape shape(Server& server, const std::vector<const TableShape*>& known) const;

  struct Child {
    int registration_id;
    int64_t log_id;
    Cascade cascade;
    bool has_keys;  // the register tells Apply by which keys it comes
  };

  std::string raw;
  binlog::TableMap map;
  TableName name;  // as registrations have it
  bool is_signal_table;

  int version = -1;               // of the register, for all that follows
  int registration_id = 0;        // if it has one
  std::optional<size_t> row_end;  // the place of that column, if it is system-versioned
  bool hides_period = false;      // only the log shows that column, and row_start
  bool fits = true;               // the registration has these columns, with these types
  LogTable described;
  Strings referenced;           // the columns that their keys refer to, in lower case
  std::vector<Child> children;  // the registered tables that its changes may cascade to
};

class SchemaTracker {
 public:
  SchemaTracker(Server& server, CatalogListener& catalog) : server_(server), catalog_(catalog) {}

  bool concerns_us(const Statement& ddl) const;
  // The next three alter registrations, and so must come first after a confirmation.
  void follow(const Statement& ddl, uint64_t rank);
  void adopt(const LoggedTable& table);
  void finish_audit();

  // Between transactions. Returns whether finish_audit() is due.
  bool audit(uint64_t rank);
  bool is_auditing() const {
    return !findings_.empty() || audited_version_ != catalog_.register_version();
  }

 private:
  using Fates = std::map<int, Inspection>;

  std::optional<TableShape> today(const TableName& name) const;
  // Of a registration that now stands for another table of its name, or whose changes are unknown.
  Inspection taken_anew(const Registration& registration, const std::string& reason) const;
  void add_renames(const Statement& ddl, const std::vector<const Registration*>& eligible,
                   Fates& fates) const;
  std::optional<Inspection> fate_of(const Registration& registration, const Statement& ddl) const;
  void follow_partitions(const Registration& registration, const Statement* ddl,
                         BinlogFingerprint& fingerprint, Inspection& fate) const;
  void announce(Fates fates, const Statement* ddl = nullptr);
  void begin_audit();

  Server& server_;
  CatalogListener& catalog_;
  Fates findings_;
  std::map<int, PartitionBounds> found_partitions_;  // of some of those
  uint64_t audit_end_ = 0;
  int audited_version_ = -1;
  Deadline next_audit_;
};

}  // namespace synchpoint::capture
