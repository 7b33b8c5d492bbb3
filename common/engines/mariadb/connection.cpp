#include "common/engines/mariadb/connection.hpp"

#include <algorithm>
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/db/hex_columns.hpp"
#include "common/engines/mariadb/dialect.hpp"
#include "common/engines/mariadb/link.hpp"
#include "common/engines/mariadb/warnings.hpp"

namespace synchpoint::mariadb {
namespace {

// Spells rows as standard literals. No statement may be longer than the
// server's max_allowed_packet, though a row with its old values may. The long values of such a row
// are sent ahead in pieces, into user variables that the statement then names.
class RowLiterals {
 public:
  explicit RowLiterals(Connection& connection) : connection_(connection) {}

  // A statement that has this many bytes has room for just one more row.
  size_t statement_bytes();
  // Whether spell() will use variables, which hold one row at a time.
  bool is_large(Row row, size_t width);
  // Appends an expression for one field of a row that is large or not.
  void spell(Field value, Binding binding, bool is_large, std::string& sql);
  // Frees the variables, once the statement has run.
  void release();

 private:
  std::string send_ahead(std::string_view value);

  Connection& connection_;
  size_t packet_bytes_ = 0;  // until it is needed
  size_t variables_ = 0;
};

constexpr size_t kShortBytes = 256;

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

std::string variable(size_t number) { return fmt::format("@ibmsnap_value{}", number); }

// A quarter of a packet, since a row's literals may take twice the room of its values.
size_t RowLiterals::statement_bytes() {
  if (packet_bytes_ == 0)
    packet_bytes_ = Fields(connection_.query("SELECT @@max_allowed_packet")[0]).integer();
  return std::clamp(packet_bytes_ / 4, kShortBytes, kBatchBytes);
}

bool RowLiterals::is_large(Row row, size_t width) {
  const size_t bytes = row.bytes(width).size();
  return bytes > kShortBytes && bytes > statement_bytes() && bytes > packet_bytes_ / 4;
}

void RowLiterals::spell(Field value, Binding binding, bool is_large, std::string& sql) {
  if (!is_large || !value || value->size() <= kShortBytes)
    return append_literal(value, binding, sql);
  const std::string name = send_ahead(*value);
  sql += binding == Binding::Bytes ? name : "CONVERT(" + name + " USING utf8mb4)";
}

std::string RowLiterals::send_ahead(std::string_view value) {
  std::string name = variable(variables_++);
  const size_t piece = std::max(packet_bytes_ / 4, kShortBytes);
  for (size_t sent = 0; sent < value.size(); sent += piece) {
    std::string sql = fmt::format("SET {} = CONCAT({}, ", name, sent == 0 ? "_binary''" : name);
    append_literal(value.substr(sent, piece), Binding::Bytes, sql);
    connection_.execute(sql += ')');
  }
  if (connection_.query_value("SELECT LENGTH(" + name + ")") == std::to_string(value.size()))
    return name;
  // Not Fault::BadValue: once the setting is raised, the same work succeeds.
  throw UsageError("{} cannot take a value of {} bytes. Raise its max_allowed_packet, which is {}.",
                   connection_.address().label(), value.size(), packet_bytes_);
}

void RowLiterals::release() {
  Strings resets;
  for (; variables_ > 0; --variables_) resets.push_back(variable(variables_ - 1) + " = NULL");
  if (!resets.empty()) connection_.execute("SET " + join(resets, ", "));
}

using Result = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;

class NativeConnection final : public Connection {
 public:
  NativeConnection(const Address& address, Link link)
      : Connection(address, mariadb::dialect()), link_(std::move(link)) {}

  int64_t execute_each(const std::string& sql, std::span<const Binding> bindings,
                       const RowBatch& rows) override {
    int64_t matched = 0;
    for (const Row row : rows) matched += run_with(sql, bindings, row, rows.width()).matched;
    return matched;
  }

  std::unique_ptr<RowStream> open_stream(const Select& select) override;
  std::unique_ptr<RowLoader> load(const BulkInsert& into) override;

  // Null for a statement that gives no rows.
  Result send(const std::string& sql) {
    const std::optional<std::string> respelt =
        is_verbatim() ? std::nullopt : dialect().respelt(sql);
    const std::string& text = respelt ? *respelt : sql;
    if (mysql_real_query(link_.get(), text.data(), text.size()) != 0) fail();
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

  bool has_warnings() const { return mysql_warning_count(link_.get()) > 0; }
  RowLiterals& literals() { return literals_; }
  void hang_up() { mariadb::hang_up(link_.get()); }

 private:
  Outcome run(const std::string& sql, const Params& params) override {
    if (params.empty()) return run_as_is(sql);
    RowBatch values(params.size());
    add_row(values, params);
    return run_with(sql, {}, values[0], values.width());
  }

  Outcome run_with(const std::string& sql, std::span<const Binding> bindings, Row row,
                   size_t width) {
    const bool is_large = literals_.is_large(row, width);
    Outcome outcome = run_as_is(replace_markers(sql, [&](size_t index) {
      std::string literal;
      literals_.spell(row[index], bindings.empty() ? Binding::Text : bindings[index], is_large,
                      literal);
      return literal;
    }));
    if (is_large) literals_.release();
    return outcome;
  }

  Outcome run_as_is(const std::string& sql) {
    Outcome outcome;
    if (const Result result = send(sql)) {
      outcome.rows = RowBatch(mysql_num_fields(result.get()));
      while (fetch(result.get(), outcome.rows)) {
      }
    } else {
      outcome.matched = static_cast<int64_t>(mysql_affected_rows(link_.get()));
    }
    if (has_warnings() && touches_rows(sql)) refuse_listed_warnings(*this);
    return outcome;
  }

  [[noreturn]] void fail() {
    set_spoiled(true);
    const DatabaseError error = error_of(link_.get(), address());
    if (error.fault() == Fault::ConnectionLost) hang_up();  // a read-only server would go on
    throw DatabaseError(error);
  }

  Link link_;
  RowLiterals literals_{*this};
};

class NativeStream final : public RowStream {
 public:
  NativeStream(NativeConnection& connection, const Select& select)
      : connection_(connection),
        columns_(connection.dialect(), select.columns),
        result_(connection.send(
            fmt::format("SELECT {} FROM {}", join(columns_.selected(), ", "), select.from))) {
    if (!result_ || mysql_num_fields(result_.get()) != select.columns.size())
      throw Failure("the server's answer has other columns than the query asked for");
  }
  ~NativeStream() override {
    if (result_) connection_.hang_up();
  }

  bool next(RowBatch& batch) override {
    batch = RowBatch(columns_.selected().size());
    while (result_ && batch.memory() < kBatchBytes) {
      if (connection_.fetch(result_.get(), batch)) continue;
      result_.reset();
      if (connection_.has_warnings()) refuse_listed_warnings(connection_);
    }
    columns_.spell(batch);
    return !batch.empty();
  }

 private:
  NativeConnection& connection_;
  HexColumns columns_;
  Result result_;
};

class NativeLoader final : public RowLoader {
 public:
  NativeLoader(NativeConnection& connection, BulkInsert into)
      : connection_(connection), into_(std::move(into)) {}

  void add(const RowBatch& rows) override {
    RowLiterals& literals = connection_.literals();
    const std::string head =
        fmt::format("INSERT INTO {} ({}) VALUES ", into_.table, join(into_.columns, ", "));
    std::string sql;
    for (size_t row = 0; row < rows.size(); ++row) {
      const bool is_large = literals.is_large(rows[row], rows.width());
      sql += sql.empty() ? head : ",";
      for (size_t column = 0; column < rows.width(); ++column) {
        sql += column == 0 ? '(' : ',';
        literals.spell(rows[row][column],
                       into_.bindings.empty() ? Binding::Text : into_.bindings[column], is_large,
                       sql);
      }
      sql += ')';
      if (!is_large && row + 1 < rows.size() && sql.size() < literals.statement_bytes()) continue;
      connection_.execute(sql += into_.on_conflict);
      literals.release();
      sql.clear();
    }
  }

  void finish() override {}

 private:
  NativeConnection& connection_;
  BulkInsert into_;
};

std::unique_ptr<RowStream> NativeConnection::open_stream(const Select& select) {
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
