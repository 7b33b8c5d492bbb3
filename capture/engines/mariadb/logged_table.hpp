#pragma once

#include "capture/engines/mariadb/binlog_table_map.hpp"
#include "capture/log/log_reader.hpp"
#include "common/engines/mariadb/cascades.hpp"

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
  };

  std::string raw;
  binlog::TableMap map;
  TableName name;  // as registrations have it
  bool is_signal_table;

  int version = -1;         // of the register, for all that follows
  int registration_id = 0;  // if it has one
  bool fits = true;         // the registration has these columns, with these types
  LogTable described;
  std::vector<Child> children;  // the registered tables that its changes may cascade to
};

}  // namespace synchpoint::capture
