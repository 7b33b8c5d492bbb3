#pragma once

#include <map>
#include "common/db/connection.hpp"
#include "common/engines/mariadb/log_place.hpp"

namespace synchpoint::capture {

// What Capture must know of a MariaDB or MySQL server, on a connection that must outlive it.
class Server {
 public:
  struct Collation {
    std::string name;
    std::string charset;
    int64_t longest = 1;  // bytes of a character
  };

  explicit Server(Connection& connection);

  Connection& connection() const { return connection_; }
  bool is_mariadb() const { return is_mariadb_; }
  int64_t id() const { return id_; }
  const std::string& database() const { return database_; }

  // A table's name as the catalogue has it, and without a schema if it is in our database.
  TableName own_name(TableName name) const;
  // In lower case, as the server folds names: not only in ASCII.
  std::string folded(const std::string& name) const;
  // Throws UsageError if it keeps no log.
  mariadb::LogPlace end_of_log() const;
  // Empty if the server gives transactions no ids.
  std::optional<std::string> gtid_state() const;
  const Collation& collation(int id);
  std::string to_utf8(const std::string& text, int collation_id);

 private:
  Connection& connection_;
  bool is_mariadb_;
  int64_t id_ = 0;
  std::string database_;
  bool folds_names_ = false;
  std::map<int, Collation> collations_;
};

bool is_ascii(std::string_view text);

// The id under which the log carries the table of that name.
int64_t log_id_of(const TableName& name);

}  // namespace synchpoint::capture
