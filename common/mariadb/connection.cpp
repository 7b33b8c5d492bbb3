#include "common/mariadb/connection.hpp"

#include <mysql.h>
#include <sys/socket.h>
#include <map>
#include <mutex>
#include "common/mariadb/dialect.hpp"
#include "common/ranges.hpp"

namespace synchpoint::mariadb {
namespace {

using Link = std::unique_ptr<MYSQL, decltype(&mysql_close)>;
using Result = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;

Link new_link() {
  static std::once_flag started;
  std::call_once(started, [] { mysql_library_init(0, nullptr, nullptr); });
  return {mysql_init(nullptr), mysql_close};
}

// The options are spelt as the ODBC driver's attributes. Returns false for an unknown one.
bool set_option(MYSQL* link, const std::string& name, const std::string& value) {
  static const std::map<std::string, mysql_option> kTexts{
      {"SSLCA", MYSQL_OPT_SSL_CA},         {"SSLCAPATH", MYSQL_OPT_SSL_CAPATH},
      {"SSLCERT", MYSQL_OPT_SSL_CERT},     {"SSLKEY", MYSQL_OPT_SSL_KEY},
      {"SSLCIPHER", MYSQL_OPT_SSL_CIPHER}, {"SOCKET", MARIADB_OPT_UNIXSOCKET}};
  static const std::map<std::string, mysql_option> kSwitches{
      {"SSLVERIFY", MYSQL_OPT_SSL_VERIFY_SERVER_CERT}, {"FORCETLS", MYSQL_OPT_SSL_ENFORCE}};
  static const std::map<std::string, mysql_option> kSeconds{
      {"CONN_TIMEOUT", MYSQL_OPT_CONNECT_TIMEOUT},
      {"READ_TIMEOUT", MYSQL_OPT_READ_TIMEOUT},
      {"WRITE_TIMEOUT", MYSQL_OPT_WRITE_TIMEOUT}};
  if (kTexts.contains(name)) return mysql_options(link, kTexts.at(name), value.c_str()) == 0;
  const auto number = parse_integer(value);
  if (!number) return false;
  const auto seconds = static_cast<unsigned>(*number);
  const auto on = static_cast<my_bool>(*number != 0);
  if (kSwitches.contains(name)) return mysql_options(link, kSwitches.at(name), &on) == 0;
  return kSeconds.contains(name) && mysql_options(link, kSeconds.at(name), &seconds) == 0;
}

// The session has NO_BACKSLASH_ESCAPES, so any bytes can stand in quotes.
std::string literal_of(Field value, Binding binding) {
  if (!value) return "NULL";
  return (binding == Binding::Bytes ? "_binary" : "") + enquote(*value, '\'');
}

std::string with_values(const std::string& sql, std::span<const Binding> bindings, Row row) {
  return replace_markers(sql, [&](size_t index) {
    return literal_of(row[index], bindings.empty() ? Binding::Text : bindings[index]);
  });
}

class NativeConnection final : public Connection {
 public:
  NativeConnection(const Address& address, Link link)
      : Connection(address, mariadb::dialect()), link_(std::move(link)) {}

  int64_t execute_each(const std::string& sql, std::span<const Binding> bindings,
                       const RowBatch& rows) override {
    int64_t matched = 0;
    for (const Row row : rows) matched += execute(with_values(sql, bindings, row));
    return matched;
  }

  std::unique_ptr<RowStream> stream(const Select& select) override;
  std::unique_ptr<RowLoader> load(const BulkInsert& into) override;

  // Null for a statement that gives no rows.
  Result send(const std::string& sql) {
    if (mysql_real_query(link_.get(), sql.data(), sql.size()) != 0) fail();
    Result result(mysql_use_result(link_.get()), mysql_free_result);
    if (!result && mysql_field_count(link_.get()) != 0) fail();
    return result;
  }

  // Returns false at the end.
  bool fetch(MYSQL_RES* result, RowBatch& batch) {
    char* const* const row = mysql_fetch_row(result);
    if (row == nullptr && mysql_errno(link_.get()) != 0) fail();
    if (row == nullptr) return false;
    const auto* lengths = mysql_fetch_lengths(result);
    for (size_t column = 0; column < batch.width(); ++column) {
      batch.add(row[column] == nullptr ? Field() : std::string_view(row[column], lengths[column]));
    }
    return true;
  }

  // Otherwise freeing a result would read the rest of it.
  void hang_up() { shutdown(mysql_get_socket(link_.get()), SHUT_RDWR); }

 private:
  Outcome run(const std::string& sql, const Params& params) override {
    RowBatch values(std::max<size_t>(params.size(), 1));
    add_row(values, params);
    const Result result = send(params.empty() ? sql : with_values(sql, {}, values[0]));
    if (!result) return {RowBatch(), static_cast<int64_t>(mysql_affected_rows(link_.get()))};
    RowBatch rows(mysql_num_fields(result.get()));
    while (fetch(result.get(), rows)) {
    }
    return {std::move(rows)};
  }

  [[noreturn]] void fail() {
    set_spoiled(true);
    const std::string sqlstate = mysql_sqlstate(link_.get());
    throw DatabaseError(dialect().classify(sqlstate, static_cast<int>(mysql_errno(link_.get()))),
                        sqlstate, mysql_error(link_.get()));
  }

  Link link_;
};

class NativeStream final : public RowStream {
 public:
  NativeStream(NativeConnection& connection, const Select& select)
      : connection_(connection),
        width_(select.columns.size()),
        result_(connection.send(
            fmt::format("SELECT {} FROM {}", join(select.columns, ", "), select.from))) {}
  ~NativeStream() override {
    if (result_) connection_.hang_up();
  }

  bool next(RowBatch& batch) override {
    batch = RowBatch(width_);
    while (result_ && batch.memory() < kBatchBytes) {
      if (!connection_.fetch(result_.get(), batch)) result_.reset();
    }
    return !batch.empty();
  }

 private:
  NativeConnection& connection_;
  size_t width_;
  Result result_;
};

class NativeLoader final : public RowLoader {
 public:
  NativeLoader(Connection& connection, BulkInsert into)
      : connection_(connection), into_(std::move(into)) {}

  void add(const RowBatch& rows) override {
    const std::string markers = "(" + join(Strings(into_.columns.size(), "?"), ",") + ")";
    std::string values;
    for (size_t row = 0; row < rows.size(); ++row) {
      values += (values.empty() ? "" : ",") + with_values(markers, into_.bindings, rows[row]);
      if (values.size() < kBatchBytes && row + 1 < rows.size()) continue;
      connection_.execute(fmt::format("INSERT INTO {} ({}) VALUES {}{}", into_.table,
                                      join(into_.columns, ", "), std::exchange(values, {}),
                                      into_.on_conflict));
    }
  }

  void finish() override {}

 private:
  Connection& connection_;
  BulkInsert into_;
};

std::unique_ptr<RowStream> NativeConnection::stream(const Select& select) {
  return std::make_unique<NativeStream>(*this, select);
}

std::unique_ptr<RowLoader> NativeConnection::load(const BulkInsert& into) {
  return std::make_unique<NativeLoader>(*this, into);
}

[[noreturn]] void refuse_login(MYSQL* link, const Address& address) {
  const std::string cause =
      fmt::format("cannot connect to {}: {}", address.label(), mysql_error(link));
  if (contains(kServerIsAway, static_cast<int>(mysql_errno(link)))) {
    throw DatabaseError(Fault::ConnectionLost, "08001",
                        cause + ". Check the host and port, and that the server is running.");
  }
  throw UsageError("{}. Check the address's database, user and password.", cause);
}

}  // namespace

std::unique_ptr<Connection> connect_natively(const Address& address) {
  const ServerUrl url = parse_url(address);
  Link link = new_link();
  mysql_options(link.get(), MYSQL_READ_DEFAULT_GROUP, "odbc");  // ~/.my.cnf, as the driver reads it
  mysql_options(link.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  set_option(link.get(), "CONN_TIMEOUT", "10");
  for (const auto& [name, value] : url.options) {
    if (!set_option(link.get(), name, value)) return nullptr;
  }
  if (!url.port.empty()) {
    const unsigned protocol = MYSQL_PROTOCOL_TCP;
    mysql_options(link.get(), MYSQL_OPT_PROTOCOL, &protocol);
  }
  if (mysql_real_connect(link.get(), url.host.c_str(),
                         url.user.empty() ? nullptr : url.user.c_str(),
                         url.password ? url.password->c_str() : nullptr, url.database.c_str(),
                         static_cast<unsigned>(parse_integer(url.port).value_or(0)), nullptr,
                         CLIENT_FOUND_ROWS) == nullptr) {
    refuse_login(link.get(), address);
  }
  return std::make_unique<NativeConnection>(address, std::move(link));
}

}  // namespace synchpoint::mariadb
