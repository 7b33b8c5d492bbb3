#include "common/odbc/connection.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "common/db/hex_columns.hpp"
#include "common/db/values_loader.hpp"
#include "common/odbc/login.hpp"
#include "common/odbc/statement.hpp"

namespace synchpoint::odbc {
namespace {

constexpr size_t kPreparedStatements = 200;

// Transactions are begun and ended in SQL, with the driver left in auto-commit mode: SQLEndTran
// can report success for a commit that committed nothing.
class OdbcConnection final : public Connection {
 public:
  OdbcConnection(const Address& address, const KeyValues& login, const Dialect& dialect)
      : Connection(address, dialect) {
    // MariaDB's driver writes to memory that its connections share while it logs in.
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    log_in(link_, address, login);
  }

  ~OdbcConnection() override { prepared_.clear(); }

  int64_t execute_each(const std::string& sql, std::span<const Binding> bindings,
                       const RowBatch& rows) override {
    int64_t matched = 0;
    with_prepared(sql, [&](Statement& statement) {
      for (size_t row = 0; row < rows.size(); ++row) {
        matched += statement.execute(bindings, rows, row, 1);
      }
    });
    return matched;
  }

  std::unique_ptr<RowStream> open_stream(const Select& select) override;
  std::unique_ptr<RowLoader> load(const BulkInsert& into) override;

  const Handle& link() const { return link_; }

  template <typename Use>
  void with_prepared(const std::string& sql, Use use) {
    if (prepared_.size() >= kPreparedStatements && !prepared_.contains(sql)) prepared_.clear();
    const auto [entry, is_new] = prepared_.try_emplace(sql, *this, link_);
    try {
      if (is_new) entry->second.prepare(sql);
      use(entry->second);
    } catch (...) {
      prepared_.erase(entry);  // drivers leave a failed statement in any state
      throw;
    }
  }

 private:
  Outcome run(const std::string& sql, const Params& params) override {
    Statement statement(*this, link_);
    Outcome outcome;
    RowBatch values(std::max<size_t>(params.size(), 1));
    if (params.empty()) {
      outcome.matched = statement.execute_direct(sql);
    } else {
      add_row(values, params);
      statement.prepare(sql);
      outcome.matched = statement.execute({}, values, 0, 1);
    }
    if (const size_t width = statement.result_width(); width > 0) {
      outcome.rows = RowBatch(width);
      while (statement.fetch(outcome.rows)) {
      }
    }
    return outcome;
  }

  Handle link_{SQL_HANDLE_DBC, environment()};
  std::map<std::string, Statement> prepared_;
};

class OdbcStream final : public RowStream {
 public:
  OdbcStream(OdbcConnection& connection, const Select& select)
      : connection_(connection),
        statement_(connection, connection.link()),
        columns_(connection.dialect(), select.columns),
        are_bytes_(select.raw_bytes ? std::vector(select.columns.size(), true)
                                    : columns_.are_bytes()),
        by_cursor_(connection.dialect().needs_cursor()) {
    const std::string columns = join(columns_.selected(), ", ", [&](const std::string& column) {
      return select.raw_bytes ? column : connection.dialect().exact_text(column);
    });
    const std::string query = fmt::format("SELECT {} FROM {}", columns, select.from);
    statement_.execute_direct(by_cursor_ ? connection.dialect().declare_cursor(query) : query);
  }

  bool next(RowBatch& batch) override {
    batch = RowBatch(are_bytes_.size());
    if (ended_) return false;
    if (by_cursor_) {
      fetch_from_cursor(batch);
    } else {
      while (!ended_ && batch.memory() < kBatchBytes) ended_ = !statement_.fetch(batch, are_bytes_);
    }
    if (ended_) connection_.dialect().check_warnings(connection_);
    columns_.spell(batch);
    return !batch.empty();
  }

 private:
  // The driver holds all that one FETCH returns, so their number follows the rows' size.
  void fetch_from_cursor(RowBatch& batch) {
    statement_.execute_direct(fmt::format("FETCH {} FROM synchpoint", rows_per_fetch_));
    while (statement_.fetch(batch, are_bytes_)) {
    }
    statement_.close_result();
    ended_ = batch.size() < rows_per_fetch_;
    if (ended_) statement_.execute_direct("CLOSE synchpoint");
    const size_t fitting = rows_per_fetch_ * kBatchBytes / batch.memory();
    rows_per_fetch_ = std::clamp<size_t>(fitting, 1, std::min<size_t>(rows_per_fetch_ * 8, 128));
  }

  Connection& connection_;
  Statement statement_;
  HexColumns columns_;
  std::vector<bool> are_bytes_;
  bool by_cursor_;
  bool ended_ = false;
  size_t rows_per_fetch_ = 4;
};

std::unique_ptr<RowStream> OdbcConnection::open_stream(const Select& select) {
  return std::make_unique<OdbcStream>(*this, select);
}

std::unique_ptr<RowLoader> OdbcConnection::load(const BulkInsert& into) {
  return std::make_unique<ValuesLoader>(
      dialect(), into, [this](const std::string& sql, const auto&... rows) {
        int64_t stored = 0;
        with_prepared(sql, [&](Statement& statement) { stored = statement.execute(rows...); });
        return stored;
      });
}

}  // namespace

std::unique_ptr<Connection> connect(const Address& address, KeyValues login,
                                    const Dialect& dialect) {
  for (const auto& required : dialect.odbc_attributes(address)) {
    std::erase_if(login, [&](auto& a) { return to_lower(a.first) == to_lower(required.first); });
    login.push_back(required);
  }
  return std::make_unique<OdbcConnection>(address, login, dialect);
}

}  // namespace synchpoint::odbc
