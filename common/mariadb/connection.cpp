#include "common/mariadb/connection.hpp"

#include "common/mariadb/dialect.hpp"
#include "common/mariadb/link.hpp"

namespace synchpoint::mariadb {
namespace {

using Result = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;

// The session has NO_BACKSLASH_ESCAPES, so any bytes can stand in quotes.
void append_literal(Field value, Binding binding, std::string& sql) {
  if (!value) return void(sql += "NULL");
  if (binding == Binding::Integer && parse_integer(*value)) return void(sql += *value);
  sql += binding == Binding::Bytes ? "_binary'" : "'";
  std::string_view rest = *value;
  for (size_t mark = 0; (mark = rest.find('\'')) != std::string_view::npos;
       rest.remove_prefix(mark + 1)) {
    sql.append(rest.substr(0, mark)).append("''");
  }
  sql.append(rest) += '\'';
}

std::string with_values(const std::string& sql, std::span<const Binding> bindings, Row row) {
  return replace_markers(sql, [&](size_t index) {
    std::string literal;
    append_literal(row[index], bindings.empty() ? Binding::Text : bindings[index], literal);
    return literal;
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

  void hang_up() { mariadb::hang_up(link_.get()); }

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
    throw error_of(link_.get(), address());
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
    const std::string head =
        fmt::format("INSERT INTO {} ({}) VALUES ", into_.table, join(into_.columns, ", "));
    std::string sql;
    for (size_t row = 0; row < rows.size(); ++row) {
      sql += sql.empty() ? head : ",";
      for (size_t column = 0; column < rows.width(); ++column) {
        sql += column == 0 ? '(' : ',';
        append_literal(rows[row][column],
                       into_.bindings.empty() ? Binding::Text : into_.bindings[column], sql);
      }
      sql += ')';
      if (sql.size() < kBatchBytes && row + 1 < rows.size()) continue;
      connection_.execute(sql += into_.on_conflict);
      sql.clear();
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

}  // namespace

std::unique_ptr<Connection> connect_natively(const Address& address) {
  Link link = open_link(address);
  if (!link) return nullptr;
  return std::make_unique<NativeConnection>(address, std::move(link));
}

}  // namespace synchpoint::mariadb
