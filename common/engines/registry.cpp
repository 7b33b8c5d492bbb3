#include "common/engines/registry.hpp"

#include "common/control/stores.hpp"
#include "common/db/connection.hpp"
#include "common/engines/hosts.hpp"
#include "common/engines/mariadb/connection.hpp"
#include "common/engines/mariadb/dialect.hpp"
#include "common/engines/mariadb/source_engine.hpp"
#include "common/engines/postgresql/connection.hpp"
#include "common/engines/postgresql/dialect.hpp"
#include "common/engines/postgresql/session.hpp"
#include "common/engines/postgresql/source_engine.hpp"
#include "common/engines/sqlite/connection.hpp"
#include "common/engines/sqlite/dialect.hpp"
#include "common/engines/sqlite/source_engine.hpp"
#include "common/engines/standard/dialect.hpp"
#include "common/odbc/connection.hpp"
#include "common/odbc/login.hpp"

namespace synchpoint {
namespace {

// Null for one that we do not know.
const Dialect* dialect_of_product(const std::string& product) {
  if (product == "PostgreSQL") return &postgresql::dialect();
  if (product == "MariaDB" || product == "MySQL") return &mariadb::dialect();
  return product == "SQLite" ? &sqlite::dialect() : nullptr;
}

// Takes out Dialect=standard, which is for us and not for the driver. Returns whether it was there.
bool take_standard_attribute(KeyValues& login) {
  return std::erase_if(login, [](const KeyValues::value_type& attribute) {
           // Firebird's driver has a Dialect of its own, which is a number.
           if (to_lower(trim(attribute.first)) != "dialect" ||
               parse_integer(trim(attribute.second)))
             return false;
           if (to_lower(trim(attribute.second)) == "standard") return true;
           throw UsageError(
               "an address may have Dialect=standard, and no other. Without it, the driver "
               "is asked which database it has.");
         }) > 0;
}

std::unique_ptr<Connection> open(const Address& address, IfMissing if_missing) {
  switch (address.scheme()) {
    case Address::Scheme::Postgresql: return postgresql::connect_natively(address);
    case Address::Scheme::Mariadb:
      if (auto connection = mariadb::connect_natively(address)) return connection;
      return odbc::connect(address, mariadb::odbc_login(address), mariadb::dialect());
    case Address::Scheme::Sqlite: return sqlite::connect_natively(address, if_missing);
    case Address::Scheme::Clickhouse:
      throw UsageError("{} can only be a target. Give PostgreSQL, MariaDB, MySQL or SQLite here.",
                       address.label());
    case Address::Scheme::Odbc: break;
  }
  KeyValues login = parse_connection_string(address.location());
  if (const auto& password = address.separate_password(); password && !address.holds_password()) {
    login.emplace_back("PWD", odbc::attribute_value(*password));
  }
  // Only a connection can tell which engine this is, and so which attributes its driver needs.
  const Dialect* known = take_standard_attribute(login)
                             ? nullptr
                             : dialect_of_product(odbc::product_name(address, login));
  return known != nullptr ? odbc::connect(address, login, *known)
                          : standard::connect(address, login);
}

std::unique_ptr<Connection> open_store(Connection& source) {
  auto store = connect_source(*source.address().distribution());
  if (!store->is_remote_store()) find_store(source, *store);
  return store;
}

std::unique_ptr<Connection> open_session(const Address& address, IfMissing if_missing) {
  return connect_to_some_host(address, [if_missing](const Address& host) {
    auto connection = open(host, if_missing);
    if (connection->dialect().engine() == Engine::Postgresql)
      postgresql::refuse_pooler(*connection, [&] { return open(host, IfMissing::Fail); });
    connection->dialect().prepare_session(*connection);
    connection->set_store_opener(open_store);
    return connection;
  });
}

}  // namespace

std::unique_ptr<Connection> connect(const Address& address, IfMissing if_missing) {
  auto connection = open_session(address, if_missing);
  // So that readers of the file and Apply never wait for each other. A source keeps its mode.
  if (address.scheme() == Address::Scheme::Sqlite) connection->query("PRAGMA journal_mode = WAL");
  return connection;
}

std::unique_ptr<Connection> connect_source(const Address& address) {
  auto connection = open_session(address, IfMissing::Fail);
  connection->dialect().prepare_source_session(*connection);
  return connection;
}

capture::Source capture::open_source(const Address& address) {
  Source source{.connection = connect_source(address), .connect = connect_source};
  Connection& connection = *source.connection;
  switch (connection.dialect().engine()) {
    case Engine::Postgresql: source.engine = std::make_unique<PostgresqlEngine>(connection); break;
    case Engine::Mariadb: source.engine = std::make_unique<MariadbEngine>(connection); break;
    case Engine::Sqlite: source.engine = sqlite_engine(connection); break;
    case Engine::Clickhouse:
    case Engine::Standard: standard::refuse_as_source(connection);
  }
  return source;
}

}  // namespace synchpoint
