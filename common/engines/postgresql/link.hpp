#pragma once

#include <libpq-fe.h>

#include <memory>
#include <optional>
#include <string>

#include "common/base/error.hpp"
#include "common/base/stop.hpp"
#include "common/db/address.hpp"
#include "common/db/values.hpp"

namespace synchpoint::postgresql {

struct ResultDeleter {
  void operator()(PGresult* result) const { PQclear(result); }
};
using Result = std::unique_ptr<PGresult, ResultDeleter>;

RowBatch rows_of(const PGresult* result);

// A libpq connection that never blocks blindly: every wait heeds a stop signal, and notices a
// server that has gone silent. A warning about a statement that reads or writes rows is an error.
class Link {
 public:
  enum class Purpose { Sql, Replication, Probe };
  enum class Arrival { Data, NotYet, End };

  Link(Address address, Purpose purpose);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  // Returns the last result; for a COPY, the one that announces it.
  Result execute(const std::string& sql, const Params& params = {});

  void prepare(const std::string& name, const std::string& sql);
  Result execute_prepared(const std::string& name, const Params& params);
  // Whether any has come since this was last asked.
  bool take_notifications();

  void put_copy_data(std::string_view data);
  void end_copy_in();
  // Takes a message of a COPY if one has arrived. `data` is valid until the next call.
  Arrival take_copy_data(std::string_view& data);
  // Collects a COPY's verdict after its End.
  Result finish();

  // Waits for more input, for as long as the server is working on our statement.
  void await_input();
  // Whether input came within the time.
  bool await_input(Duration limit);
  // Throws if the server, asked on another connection, is not at work for this one.
  void require_server_at_work();

  int process_id() const { return PQbackendPID(connection()); }
  void close() { connection_.reset(); }

 private:
  struct Closer {
    void operator()(PGconn* connection) const { PQfinish(connection); }
    void operator()(char* message) const { PQfreemem(message); }
  };

  struct Warning {
    std::string sqlstate;
    std::string message;
  };

  static void hear_notice(void* link, const PGresult* notice);
  void throw_if_warned();
  void complete_login();
  [[noreturn]] void fail_login(bool attempted) const;
  PGconn* connection() const;
  bool socket_ready(short events, Duration limit) const;
  void await(short events);
  void flush();
  void consume_input();
  bool server_is_at_work() const;
  [[noreturn]] void fail(const PGresult* result);
  [[noreturn]] void lose(const std::string& cause);

  Address address_;
  Purpose purpose_;
  std::unique_ptr<PGconn, Closer> connection_;
  std::unique_ptr<char, Closer> copy_message_;
  std::optional<Warning> warning_;  // the first about the statement under way
};

// How long a server may say nothing before we ask whether it is still there.
constexpr Duration kSilenceLimit = std::chrono::seconds(15);

// Whether a statement that begins with this word, or has it for its command tag, reads or writes
// rows.
bool handles_rows(std::string_view command);

// A standby's answer to a write. It counts as a lost connection: the next may find a primary.
constexpr std::string_view kReadOnly = "25006";

Fault classify_sqlstate(std::string_view sqlstate);

}  // namespace synchpoint::postgresql
