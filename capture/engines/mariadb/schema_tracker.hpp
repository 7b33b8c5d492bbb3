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

#include "capture/engines/mariadb/logged_table.hpp"
#include "capture/engines/mariadb/statement.hpp"

namespace synchpoint::capture {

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
  void announce(Fates fates, const Statement* ddl = nullptr);
  void begin_audit();

  Server& server_;
  CatalogListener& catalog_;
  Fates findings_;
  uint64_t audit_end_ = 0;
  int audited_version_ = -1;
  Deadline next_audit_;
};

}  // namespace synchpoint::capture
