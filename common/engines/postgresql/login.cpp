// How a Link connects, and what its failure to do so means.

#include <poll.h>

#include <cstring>

#include "common/db/tls.hpp"
#include "common/engines/postgresql/link.hpp"

namespace synchpoint::postgresql {
namespace {

PGconn* start_login(const Address& address, Link::Purpose purpose) {
  std::vector<const char*> keys;
  std::vector<const char*> values;
  const auto set = [&](const char* key, const char* value) {
    keys.push_back(key);
    values.push_back(value);
  };
  // What stands before the URL is a default, and what stands after it overrides it.
  set("fallback_application_name", "synchpoint");
  if (const auto& password = address.separate_password()) set("password", password->c_str());
  set("dbname", address.location().c_str());
  set("client_encoding", "UTF8");
  if (purpose == Link::Purpose::Replication) set("replication", "database");
  set(nullptr, nullptr);
  return PQconnectStartParams(keys.data(), values.data(), 1);
}

Duration login_limit(PGconn* connection) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfo(connection),
                                                                             PQconninfoFree);
  int64_t seconds = 0;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (std::strcmp(option->keyword, "connect_timeout") == 0 && option->val != nullptr) {
      seconds = parse_integer(option->val).value_or(0);
    }
  }
  return std::chrono::seconds(seconds > 0 ? seconds : 10);
}

// Takes the code out of a verbose message's "FATAL:  28P01: ...", the only place where libpq gives
// that of a refused login.
std::string take_sqlstate(std::string& message) {
  const size_t severity_end = message.rfind(":  ");
  const size_t code = severity_end + 3;
  if (severity_end == std::string::npos || message.find(": ", code) != code + 5) return "";
  std::string sqlstate = message.substr(code, 5);
  message.erase(code - 1, 7);
  return sqlstate;
}

}  // namespace

Link::Link(Address address, Purpose purpose)
    : address_(std::move(address)), purpose_(purpose), connection_(start_login(address_, purpose)) {
  if (PQstatus(connection()) == CONNECTION_BAD) fail_login(false);
  PQsetErrorVerbosity(connection(), PQERRORS_VERBOSE);
  PQsetNoticeReceiver(connection(), hear_notice, this);
  complete_login();
  PQsetErrorVerbosity(connection(), PQERRORS_DEFAULT);
  PQsetnonblocking(connection(), 1);
}

void Link::complete_login() {
  const Deadline limit(login_limit(connection()));
  for (auto state = PGRES_POLLING_WRITING; state != PGRES_POLLING_OK;
       state = PQconnectPoll(connection())) {
    if (state == PGRES_POLLING_FAILED) fail_login(true);
    while (!socket_ready(state == PGRES_POLLING_READING ? POLLIN : POLLOUT, Duration(100))) {
      throw_if_stop_overdue();
      if (limit.passed()) {
        throw DatabaseError(
            Fault::ConnectionLost, "08001",
            fmt::format("cannot connect to {}: the server does not answer", address_.label()));
      }
    }
  }
}

void Link::fail_login(bool attempted) const {
  Strings lines = split(trim(PQerrorMessage(connection())), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("LOCATION:"); });
  const std::string sqlstate = lines.empty() ? "" : take_sqlstate(lines.front());
  std::string cause = join(lines, " ", trim);

  // An absent socket and an unknown host fail as early as a malformed address does.
  const char* url = address_.location().c_str();
  if (!attempted && PQping(url) == PQPING_NO_ATTEMPT) {
    if (address_.holds_password()) cause = "libpq refuses it";  // its reason may quote the URL
    throw UsageError(
        "cannot read the address {}: {}. Write it as postgresql://user@host:5432/db, special "
        "characters as %XX.",
        address_.label(), cause);
  }
  const std::string message = fmt::format("cannot connect to {}: {}", address_.label(), cause);
  if (sqlstate.empty()) throw_if_tls_failed(cause, message);
  const bool away = sqlstate.empty() ? PQconnectionNeedsPassword(connection()) == 0
                                     : classify_sqlstate(sqlstate) == Fault::ConnectionLost;
  if (away)
    throw DatabaseError(Fault::ConnectionLost, sqlstate.empty() ? "08001" : sqlstate, message);
  throw UsageError("{}. Check the address's database and user, and the password (~/.pgpass).",
                   message);
}

}  // namespace synchpoint::postgresql
