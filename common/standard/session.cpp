#include "common/standard/session.hpp"

#include <mutex>

#include "common/odbc/login.hpp"
#include "common/ranges.hpp"
#include "common/standard/plain_sql.hpp"

namespace synchpoint::standard {
namespace {

std::string text_info(const odbc::Handle& link, SQLUSMALLINT what) {
  std::array<char, 1024> text{};
  SQLSMALLINT length = 0;
  SQLGetInfo(link.get(), what, text.data(), text.size(), &length);
  return text.data();
}

SQLUSMALLINT number_info(const odbc::Handle& link, SQLUSMALLINT what) {
  std::array<SQLUSMALLINT, 4> number{};  // some drivers write more than they should
  SQLGetInfo(link.get(), what, number.data(), sizeof number[0], nullptr);
  return number[0];
}

DriverType read_driver_type(Row row) {
  constexpr size_t kCreateParams = 5;
  constexpr size_t kMaximumScale = 14;
  Fields fields(row);
  return {fields.text(), fields.small_integer(), !row[kCreateParams].value_or("").empty(),
          parse_integer(row[kMaximumScale].value_or(""))};
}

class Stream final : public RowStream {
 public:
  Stream(Session& session, const Select& select)
      : statement_(session.new_statement()), width_(select.columns.size()) {
    statement_.execute_direct(
        fmt::format("SELECT {} FROM {}", join(select.columns, ", "), select.from));
  }

  bool next(RowBatch& batch) override {
    batch = RowBatch(width_);
    while (!ended_ && batch.memory() < kBatchBytes) ended_ = !statement_.fetch(batch);
    return !batch.empty();
  }

 private:
  TypedStatement statement_;
  size_t width_;
  bool ended_ = false;
};

class Loader final : public RowLoader {
 public:
  Loader(Session& session, BulkInsert into)
      : session_(session),
        into_(std::move(into)),
        sql_(fmt::format("INSERT INTO {} ({}) VALUES ({})", into_.table, join(into_.columns, ", "),
                         join(Strings(into_.columns.size(), "?"), ", "))) {}

  void add(const RowBatch& rows) override {
    const int64_t stored = session_.execute_each(sql_, into_.bindings, rows);
    if (stored >= static_cast<int64_t>(rows.size())) return;
    throw Failure("{} took {} of {} rows: a trigger or a rule there drops rows", into_.table,
                  stored, rows.size());
  }

  void finish() override {}

 private:
  Session& session_;
  BulkInsert into_;
  std::string sql_;
};

}  // namespace

Session::Session(const Address& address, const KeyValues& login, std::unique_ptr<Dialect> dialect)
    : Connection(address, *dialect), own_dialect_(std::move(dialect)) {
  {
    static std::mutex one_at_a_time;  // not every driver's login is thread-safe
    const std::lock_guard lock(one_at_a_time);
    odbc::log_in(link_, address, login);
  }
  learn_product();
}

void Session::learn_product() {
  product_ = {.name = text_info(link_, SQL_DBMS_NAME),
              .database = text_info(link_, SQL_DATABASE_NAME),
              .user = text_info(link_, SQL_USER_NAME),
              .upper_case = number_info(link_, SQL_IDENTIFIER_CASE) == SQL_IC_UPPER};
  if (number_info(link_, SQL_TXN_CAPABLE) == SQL_TC_NONE) {
    throw UsageError(
        "{} ({}) has no transactions, so rows could not commit together with their position. Turn "
        "them on in its driver's settings, or choose another target.",
        address().label(), product_.name);
  }
  if (text_info(link_, SQL_IDENTIFIER_QUOTE_CHAR) != "\"") {
    throw UsageError(
        "{} ({}) does not take names in double quotes, as standard SQL has them. Turn that on in "
        "its driver's settings, or choose another target.",
        address().label(), product_.name);
  }
  product_.types =
      map_to(ask_catalog([](SQLHANDLE handle) { return SQLGetTypeInfo(handle, SQL_ALL_TYPES); }),
             read_driver_type);
}

RowBatch Session::ask_catalog(const std::function<SQLRETURN(SQLHANDLE)>& call) {
  TypedStatement statement = new_statement();
  statement.check(call(statement.handle()));
  return statement.fetch_all();
}

void Session::check(SQLRETURN code) {
  if (SQL_SUCCEEDED(code)) return;
  const odbc::Diagnostic found = link_.diagnostic();
  set_spoiled(true);
  throw DatabaseError(dialect().classify(found.sqlstate, found.native_code), found.sqlstate,
                      fmt::format("{}: {}", address().label(), found.message));
}

void Session::begin(Access access) {
  check(
      SQLSetConnectAttr(link_.get(), SQL_ATTR_AUTOCOMMIT, odbc::as_pointer(SQL_AUTOCOMMIT_OFF), 0));
  reading_ = access == Access::Snapshot;
}

// Auto-commit stays off if the end fails, since turning it on commits.
void Session::end(SQLSMALLINT completion) {
  prepared_.clear();
  reading_ = false;
  const auto released_last = std::exchange(held_, {});
  check(SQLEndTran(SQL_HANDLE_DBC, link_.get(), completion));
  check(
      SQLSetConnectAttr(link_.get(), SQL_ATTR_AUTOCOMMIT, odbc::as_pointer(SQL_AUTOCOMMIT_ON), 0));
}

void Session::hold_while_reading(std::shared_ptr<void> lock) {
  if (reading_) held_.push_back(std::move(lock));
}

int64_t Session::execute_each(const std::string& sql, std::span<const Binding> bindings,
                              const RowBatch& rows) {
  const auto [entry, is_new] = prepared_.try_emplace(sql, *this, link_, product_);
  TypedStatement& statement = entry->second;
  int64_t matched = 0;
  try {
    if (is_new) statement.prepare(sql);
    const auto described = statement.described_bindings(bindings.empty() ? rows.width() : 0);
    if (bindings.empty()) bindings = described;
    for (const Row row : rows) matched += statement.execute(bindings, row);
  } catch (...) {
    prepared_.erase(entry);  // drivers leave a failed statement in any state
    throw;
  }
  if (!in_transaction()) prepared_.erase(entry);
  return matched;
}

std::unique_ptr<RowStream> Session::stream(const Select& select) {
  return std::make_unique<Stream>(*this, select);
}

std::unique_ptr<RowLoader> Session::load(const BulkInsert& into) {
  return std::make_unique<Loader>(*this, into);
}

Connection::Outcome Session::run(const std::string& sql, const Params& params) {
  const std::optional<PlainSql> plain = make_plain(*this, sql);
  if (!plain) return {.rows = RowBatch()};
  TypedStatement statement = new_statement();
  if (plain->limit) statement.limit_rows(*plain->limit);
  Outcome outcome;
  RowBatch values(std::max<size_t>(params.size(), 1));
  if (params.empty()) {
    outcome.matched = statement.execute_direct(plain->text);
  } else {
    add_row(values, params);
    statement.prepare(plain->text);
    outcome.matched = statement.execute(statement.described_bindings(params.size()), values[0]);
  }
  outcome.rows = statement.fetch_all(plain->limit.value_or(SIZE_MAX));
  return outcome;
}

}  // namespace synchpoint::standard
