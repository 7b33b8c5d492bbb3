#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace synchpoint {

// Where a database is, and how to log in. Only label() may be shown or stored.
class Address {
 public:
  enum class Scheme { Postgresql, Mariadb, Sqlite, Clickhouse, Odbc };

  // Which of several hosts will do.
  enum class Role { Primary, Standby, PreferStandby, Any };

  // Throws UsageError. `password` serves where the text has none.
  explicit Address(const std::string& text, std::optional<std::string> password = {});

  Scheme scheme() const { return scheme_; }
  // The address without its passwords; a SQLite path is absolute.
  const std::string& label() const { return label_; }
  // The whole URL; for sqlite: the path, and for odbc: the connection string.
  const std::string& location() const { return location_; }
  const std::optional<std::string>& separate_password() const { return password_; }
  bool holds_password() const { return holds_password_; }
  // The label without its user and options: what is left says which database it is.
  std::string database() const;

  // A server's URL may list several hosts, of which a connection goes to one.
  size_t host_count() const;
  Role role() const;
  // With the same label, but a location that has only that host.
  Address at_host(size_t index) const;
  // The index of that one.
  std::optional<size_t> host() const { return host_; }
  // Such as db2:5432.
  std::string host_label() const;

  // For a source: the database that keeps its control tables and changes, if it does not itself.
  const Address* distribution() const { return distribution_.get(); }
  void set_distribution(const Address* distribution);
  // For a target that cannot keep its own control tables: a database that may keep them.
  const Address* control() const { return control_.get(); }
  void set_control(const Address& control) { control_ = std::make_shared<Address>(control); }
  // For either kind of database: which of its stores is meant, from 1 on. Otherwise 0.
  int store_number() const { return store_number_; }
  void set_store_number(int number) { store_number_ = number; }

  // It came from the environment or a --config file, and so may not be meant for the set at hand.
  bool is_ambient() const { return is_ambient_; }
  void mark_ambient() { is_ambient_ = true; }

 private:
  Scheme scheme_ = Scheme::Odbc;
  std::string label_;
  std::string location_;
  std::string listing_;  // the location with all its hosts
  std::optional<size_t> host_;
  std::shared_ptr<const Address> distribution_;
  std::shared_ptr<const Address> control_;
  int store_number_ = 0;
  std::optional<std::string> password_;
  bool holds_password_ = false;
  bool is_ambient_ = false;
};

// Where such a target's control tables go unless the user says: to Capture's. But a SQLite file has
// one writer at a time, so there they get a file beside it.
Address control_beside(const Address& source);

// From the labels that were stored.
Address stored_address(const std::string& source, const std::optional<std::string>& distribution);
std::optional<std::string> distribution_label(const Address& source);

using KeyValues = std::vector<std::pair<std::string, std::string>>;

struct ServerUrl {
  std::string user;
  std::optional<std::string> password;
  std::string host;
  std::string port;
  std::string database;
  KeyValues options;
};

// The decoded parts of a URL address. Throws UsageError.
ServerUrl parse_server_url(const Address& address);

// The attributes of an ODBC connection string, their values as written, braces included.
KeyValues parse_connection_string(std::string_view text);

}  // namespace synchpoint
