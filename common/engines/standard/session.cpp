#include "common/engines/standard/session.hpp"

#include <mutex>

#include "common/base/ranges.hpp"
#include "common/engines/standard/catalog.hpp"
#include "common/odbc/login.hpp"

namespace synchpoint::standard {
namespace {

struct PlainSql {
  std::string text;
  std::optional<size_t> limit;  // of the rows to fetch
};

// The name with which `text` begins, as the catalogue has it. Ours have no schema and no blank.
std::string leading_name(const Product& product, std::string_view text) {
  const TypedName name = parse_names(text.substr(0, text.find(' ')), '.').back();
  return product.upper_case && !name.quoted ? to_upper(name.text) : name.text;
}

PlainSql without_limit(const std::string& sql) {
  constexpr std::string_view kLimit = " LIMIT ";
  const size_t at = sql.starts_with("SELECT ") ? sql.rfind(kLimit) : std::string::npos;
  const auto count = at == std::string::npos
                         ? std::nullopt
                         : parse_integer(trim(std::string_view(sql).substr(at + kLimit.size())));
  if (!count) return {sql};
  return {sql.substr(0, at), static_cast<size_t>(*count)};
}

// Takes out of a statement what all the known engines have and the standard lacks: a LIMIT that
// ends a query, and the conditions of CREATE TABLE, CREATE INDEX and DROP TABLE. Empty if such a
// condition leaves nothing to do.
std::optional<PlainSql> make_plain(Session& session, const std::string& sql) {
  std::string_view rest = sql;
  const auto takes = [&rest](std::string_view words) {
    const bool found = rest.starts_with(words);
    if (found) rest.remove_prefix(words.size());
    return found;
  };
  const auto name = [&] { return leading_name(session.product(), rest); };
  const auto only_if = [&rest](bool needed, std::string_view verb) {
    return needed ? std::optional(PlainSql{fmt::format("{} {}", verb, rest)}) : std::nullopt;
  };
  if (takes("CREATE TABLE IF NOT EXISTS "))
    return only_if(!has_table(session, {"", name()}), "CREATE TABLE");
  if (takes("DROP TABLE IF EXISTS "))
    return only_if(has_table(session, {"", name()}), "DROP TABLE");
  if (takes("CREATE INDEX IF NOT EXISTS ")) {
    const std::string table = leading_name(session.product(), rest.substr(rest.find(" ON ") + 4));
    return only_if(!has_index(session, table, name()), "CREATE INDEX");
  }
  return without_limit(sql);
}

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

std::unique_ptr<RowStream> Session::open_stream(const Select& select) {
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
