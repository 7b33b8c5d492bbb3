#include "common/engines/postgresql/link.hpp"

#include <openssl/ssl.h>
#include <poll.h>

#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::postgresql {
namespace {

constexpr Duration kPollSlice{250};
constexpr size_t kCopySlice = size_t{256} << 10;  // libpq moves its whole buffer after each send

std::string one_line(std::string_view text) { return join(split(trim(text), '\n'), " ", trim); }

std::string error_field(const PGresult* result, char code) {
  const char* text = PQresultErrorField(result, code);
  return text == nullptr ? "" : one_line(clip(text, 1000));
}

std::vector<const char*> values_of(const Params& params) {
  return map_to(params,
                [](const Param& param) { return param.text ? param.text->c_str() : nullptr; });
}

// The warnings that any statement may meet, about the server's state and not about the rows: ids
// that near wraparound, a collation's version, a lock that was not held, a standby that is away or
// was not waited for. They have no code of their own, and so are known by the file that raises
// them.
bool is_about_the_server(const PGresult* warning) {
  return contains(
             Strings{"varsup.c", "multixact.c", "pg_locale.c", "lock.c", "syncrep.c", "slot.c"},
             error_field(warning, PG_DIAG_SOURCE_FILE)) ||
         classify_sqlstate(error_field(warning, PG_DIAG_SQLSTATE)) == Fault::ConnectionLost;
}

}  // namespace

RowBatch rows_of(const PGresult* result) {
  RowBatch rows(std::max(PQnfields(result), 1));
  for (int row = 0; row < PQntuples(result); ++row) {
    for (int column = 0; column < PQnfields(result); ++column) {
      const bool null = PQgetisnull(result, row, column) != 0;
      rows.add(null ? Field()
                    : std::string_view(PQgetvalue(result, row, column),
                                       PQgetlength(result, row, column)));
    }
  }
  return rows;
}

bool handles_rows(std::string_view command) {
  const std::string word = to_upper(command.substr(0, command.find_first_of(" \n")));
  return contains(Strings{"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "COPY", "FETCH"},
                  word);
}

Fault classify_sqlstate(std::string_view sqlstate) {
  const auto is = [sqlstate](auto... prefixes) { return (sqlstate.starts_with(prefixes) || ...); };
  if (is("08", "57P", "53300", "25P03")) return Fault::ConnectionLost;
  if (is("40", "55P03", "55006", "57014")) return Fault::Contention;
  if (is("53", "58030")) return Fault::NoSpace;
  // An identity that is GENERATED ALWAYS cannot be updated, and needs the same way round.
  if (is("23505", "23P01", "428C9")) return Fault::UniqueViolation;
  if (is("23503", "23001")) return Fault::ForeignKeyViolation;
  if (is("22", "23", "54000")) return Fault::BadValue;
  if (is("42501", "28")) return Fault::Denied;
  if (is("42P01", "42703", "42704", "3D", "3F")) return Fault::Undefined;
  return Fault::Other;
}

void Link::hear_notice(void* link, const PGresult* notice) {
  const std::string message = error_field(notice, PG_DIAG_MESSAGE_PRIMARY);
  log::write(log::Level::Debug, message);
  std::optional<Warning>& first = static_cast<Link*>(link)->warning_;
  if (!first && error_field(notice, PG_DIAG_SEVERITY_NONLOCALIZED) == "WARNING" &&
      !is_about_the_server(notice)) {
    first = Warning{error_field(notice, PG_DIAG_SQLSTATE), message};
  }
}

void Link::throw_if_warned() {
  if (const auto warning = std::exchange(warning_, std::nullopt)) {
    throw DatabaseError(Fault::Other, warning->sqlstate,
                        "the server warned, so the rows cannot be trusted: " + warning->message);
  }
}

PGconn* Link::connection() const {
  if (!connection_) {
    throw DatabaseError(Fault::ConnectionLost, "08003",
                        fmt::format("the connection to {} is closed", address_.label()));
  }
  return connection_.get();
}

void Link::lose(const std::string& cause) {
  close();
  throw DatabaseError(Fault::ConnectionLost, "08006",
                      fmt::format("lost the connection to {}: {}", address_.label(), cause));
}

void Link::fail(const PGresult* result) {
  const std::string sqlstate = error_field(result, PG_DIAG_SQLSTATE);
  if (sqlstate.empty()) lose(one_line(PQerrorMessage(connection())));
  std::string message = error_field(result, PG_DIAG_MESSAGE_PRIMARY);
  const char* is_standby = PQparameterStatus(connection(), "in_hot_standby");
  if (sqlstate == kReadOnly && is_standby != nullptr && std::string_view(is_standby) == "on") {
    close();
    throw DatabaseError(
        Fault::ConnectionLost, sqlstate,
        fmt::format("{} is a standby, and so read-only: {}", address_.label(), message));
  }
  const Fault fault = classify_sqlstate(sqlstate);
  if (fault == Fault::ConnectionLost && sqlstate != "08P01") lose(message);
  for (const char code : {PG_DIAG_MESSAGE_DETAIL, PG_DIAG_CONTEXT}) {
    const std::string more = error_field(result, code);
    if (!more.empty()) message += " (" + more + ")";
  }
  if (error_field(result, PG_DIAG_SOURCE_FUNCTION) == "cash_in") {
    message +=
        ". Money has the decimal places of lc_monetary: give both databases the same, or copy the "
        "amount with --column NAME=NAME::numeric";
  }
  throw DatabaseError(fault, sqlstate, message);
}

bool Link::socket_ready(short events, Duration limit) const {
  // libpq may take only a part of a TLS record. The rest waits in OpenSSL, where poll cannot see
  // it.
  const auto* tls = static_cast<const SSL*>(PQsslStruct(connection(), "OpenSSL"));
  if ((events & POLLIN) != 0 && tls != nullptr && SSL_pending(tls) > 0) return true;
  pollfd socket{PQsocket(connection()), events, 0};
  return poll(&socket, 1, static_cast<int>(limit.count())) > 0;
}

bool Link::server_is_at_work() const {
  if (purpose_ == Purpose::Probe) return false;
  try {
    const Result found = Link(address_, Purpose::Probe)
                             .execute(
                                 "SELECT FROM pg_stat_activity WHERE pid = $1 AND "
                                 "coalesce(wait_event_type, '') NOT IN ('Client', 'Activity')",
                                 {PQbackendPID(connection())});
    return PQntuples(found.get()) > 0;
  } catch (const DatabaseError& error) {
    return error.sqlstate() == "53300";  // too busy to let the probe in, but alive
  } catch (const UsageError&) {
    return true;
  }
}

void Link::require_server_at_work() {
  if (!server_is_at_work() && !socket_ready(POLLIN, kPollSlice)) {
    lose("the server has gone silent");
  }
}

void Link::await(short events) {
  Deadline silence(kSilenceLimit);
  while (!socket_ready(events, kPollSlice)) {
    try {
      throw_if_stop_overdue();
    } catch (const Interrupted&) {
      close();
      throw;
    }
    if (silence.passed()) {
      require_server_at_work();
      silence = Deadline(kSilenceLimit);
    }
  }
}

void Link::consume_input() {
  if (PQconsumeInput(connection()) == 0) lose(one_line(PQerrorMessage(connection())));
}

void Link::await_input() {
  await(POLLIN);
  consume_input();
}

bool Link::await_input(Duration limit) {
  if (!socket_ready(POLLIN, limit)) return false;
  consume_input();
  return true;
}

void Link::flush() {
  for (int state = PQflush(connection()); state != 0; state = PQflush(connection())) {
    if (state < 0) fail(nullptr);
    await(POLLIN | POLLOUT);
    consume_input();
  }
}

Result Link::finish() {
  flush();
  Result last;
  Result failed;
  while (true) {
    while (PQisBusy(connection()) != 0) {
      // A server that ends the session says why first.
      if (failed &&
          classify_sqlstate(error_field(failed.get(), PG_DIAG_SQLSTATE)) == Fault::ConnectionLost) {
        fail(failed.get());
      }
      await_input();
    }
    Result result(PQgetResult(connection()));
    if (!result) break;
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) {
      return result;
    }
    if (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE) {
      last = std::move(result);
    } else if (!failed) {
      failed = std::move(result);
    }
  }
  if (failed || !last) fail(failed.get());
  if (warning_ && handles_rows(PQcmdStatus(last.get()))) throw_if_warned();
  return last;
}

Result Link::execute(const std::string& sql, const Params& params) {
  warning_.reset();
  const std::vector<const char*> values = values_of(params);
  const int sent =
      params.empty() ? PQsendQuery(connection(), sql.c_str())
                     : PQsendQueryParams(connection(), sql.c_str(), static_cast<int>(values.size()),
                                         nullptr, values.data(), nullptr, nullptr, 0);
  if (sent == 0) fail(nullptr);
  return finish();
}

void Link::prepare(const std::string& name, const std::string& sql) {
  if (PQsendPrepare(connection(), name.c_str(), sql.c_str(), 0, nullptr) == 0) fail(nullptr);
  finish();
}

Result Link::execute_prepared(const std::string& name, const Params& params) {
  warning_.reset();
  const std::vector<const char*> values = values_of(params);
  if (PQsendQueryPrepared(connection(), name.c_str(), static_cast<int>(values.size()),
                          values.data(), nullptr, nullptr, 0) == 0)
    fail(nullptr);
  return finish();
}

bool Link::take_notifications() {
  bool has_any = false;
  while (PGnotify* notification = PQnotifies(connection())) {
    PQfreemem(notification);
    has_any = true;
  }
  return has_any;
}

void Link::put_copy_data(std::string_view data) {
  while (!data.empty()) {
    const std::string_view slice = data.substr(0, kCopySlice);
    const int state = PQputCopyData(connection(), slice.data(), static_cast<int>(slice.size()));
    if (state < 0) fail(finish().get());
    if (state > 0) data.remove_prefix(slice.size());
    flush();
  }
}

void Link::end_copy_in() {
  while (PQputCopyEnd(connection(), nullptr) == 0) flush();
}

Link::Arrival Link::take_copy_data(std::string_view& data) {
  char* message = nullptr;
  copy_message_.reset();
  const int length = PQgetCopyData(connection(), &message, 1);
  copy_message_.reset(message);
  if (length < -1) fail(nullptr);
  if (purpose_ == Purpose::Replication) throw_if_warned();  // its COPY has no end
  if (length <= 0) return length == 0 ? Arrival::NotYet : Arrival::End;
  data = std::string_view(message, length);
  return Arrival::Data;
}

}  // namespace synchpoint::postgresql
