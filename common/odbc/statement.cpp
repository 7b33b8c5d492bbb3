#include "common/odbc/statement.hpp"

#include <array>

#include "common/base/text.hpp"
#include "common/db/dialect.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::odbc {
namespace {

template <typename Number>
bool store(const std::optional<Number>& parsed, Number& number) {
  if (parsed) number = *parsed;
  return parsed.has_value();
}

bool is_dead(const Handle& link) {
  SQLULEN dead = SQL_CD_FALSE;
  SQLGetConnectAttr(link.get(), SQL_ATTR_CONNECTION_DEAD, &dead, 0, nullptr);
  return dead == SQL_CD_TRUE;
}

}  // namespace

Statement::Statement(Connection& connection, const Handle& link)
    : connection_(connection), link_(link), handle_(SQL_HANDLE_STMT, link.get()) {}

void Statement::check(SQLRETURN code) {
  if (code == SQL_SUCCESS || code == SQL_NO_DATA) return;
  const Diagnostic found = handle_.diagnostic();
  Fault fault = connection_.dialect().classify(found.sqlstate, found.native_code);
  // MariaDB's driver reports some refused values as mere information, and stores nothing.
  if (code == SQL_SUCCESS_WITH_INFO && fault != Fault::BadValue) return check_warnings();
  if (fault == Fault::Other && (found.sqlstate.empty() || is_dead(link_))) {
    fault = Fault::ConnectionLost;
  }
  connection_.set_spoiled(true);
  throw DatabaseError(fault, found.sqlstate,
                      fault == Fault::ConnectionLost
                          ? fmt::format("lost the connection to {}: {}",
                                        connection_.address().label(), found.message)
                          : found.message);
}

void Statement::check_warnings() {
  for (SQLSMALLINT record = 1; record < INT16_MAX; ++record) {
    const Diagnostic found = handle_.diagnostic(record);
    if (found.sqlstate.empty()) return;
    if (!connection_.dialect().is_grave_warning(found.sqlstate, sql_)) continue;
    connection_.set_spoiled(true);
    throw DatabaseError(Fault::Other, found.sqlstate,
                        "the server may have altered a value, since it warns: " + found.message);
  }
}

int64_t Statement::matched(SQLRETURN code) {
  check(code);
  SQLLEN count = 0;
  if (code != SQL_NO_DATA) SQLRowCount(handle_.get(), &count);
  return std::max<SQLLEN>(count, 0);
}

int64_t Statement::execute_direct(const std::string& sql) {
  sql_ = connection_.is_verbatim() ? sql : connection_.dialect().respelt(sql).value_or(sql);
  return matched(SQLExecDirect(handle_.get(), as_sql_text(sql_.c_str()), SQL_NTS));
}

void Statement::prepare(const std::string& sql) {
  sql_ = connection_.is_verbatim() ? sql : connection_.dialect().respelt(sql).value_or(sql);
  check(SQLPrepare(handle_.get(), as_sql_text(sql_.c_str()), SQL_NTS));
}

void Statement::bind(size_t index, Binding binding, Field field) {
  Parameter& parameter = parameters_[index];
  std::string_view text = field.value_or("");
  if (const auto tagged = binding == Binding::Tagged ? TaggedValue::of(text) : std::nullopt) {
    using Class = TaggedValue::Class;
    if (!tagged->is_number()) parameter.bytes = tagged->bytes();
    text = tagged->is_number() ? tagged->payload : std::string_view(parameter.bytes);
    binding = tagged->storage == Class::Integer ? Binding::Integer
              : tagged->storage == Class::Real  ? Binding::Double
              : tagged->storage == Class::Blob  ? Binding::Bytes
                                                : Binding::Text;
  }
  parameter.length = field ? static_cast<SQLLEN>(text.size()) : SQL_NULL_DATA;
  const auto bind_as = [&](SQLSMALLINT c_type, SQLSMALLINT sql_type, void* value, size_t size) {
    check(SQLBindParameter(handle_.get(), static_cast<SQLUSMALLINT>(index + 1), SQL_PARAM_INPUT,
                           c_type, sql_type, std::max<size_t>(size, 1), 0, value,
                           static_cast<SQLLEN>(size), &parameter.length));
  };
  // What is no number goes as text, for the server to judge. SQLite would store a NaN as NULL.
  if (binding == Binding::Integer && (!field || store(parse_integer(text), parameter.integer))) {
    bind_as(SQL_C_SBIGINT, SQL_BIGINT, &parameter.integer, sizeof parameter.integer);
  } else if (binding == Binding::Double &&
             (!field || (text != "NaN" && store(parse_double(text), parameter.real)))) {
    bind_as(SQL_C_DOUBLE, SQL_DOUBLE, &parameter.real, sizeof parameter.real);
  } else if (binding == Binding::Bytes) {
    bind_as(SQL_C_BINARY, SQL_LONGVARBINARY, as_sql_text(text.data()), text.size());
  } else {
    bind_as(SQL_C_CHAR, SQL_VARCHAR, as_sql_text(text.empty() ? "" : text.data()), text.size());
  }
}

int64_t Statement::execute(std::span<const Binding> bindings, const RowBatch& rows, size_t first,
                           size_t count) {
  parameters_.resize(count * rows.width());
  size_t index = 0;
  for (size_t number = first; number < first + count; ++number) {
    const Row row = rows[number];
    for (size_t column = 0; column < rows.width(); ++column) {
      bind(index++, bindings.empty() ? Binding::Text : bindings[column], row[column]);
    }
  }
  return matched(SQLExecute(handle_.get()));
}

size_t Statement::result_width() {
  SQLSMALLINT width = 0;
  check(SQLNumResultCols(handle_.get(), &width));
  return width;
}

// In pieces, since the sizes that drivers describe for a column cannot be trusted.
void Statement::fetch_field(SQLUSMALLINT column, bool raw_bytes, RowBatch& batch) {
  std::array<char, size_t{32} << 10> piece;
  const auto room = static_cast<SQLLEN>(piece.size() - (raw_bytes ? 0 : 1));
  SQLLEN left = 0;
  do {
    const SQLRETURN code = SQLGetData(handle_.get(), column, raw_bytes ? SQL_C_BINARY : SQL_C_CHAR,
                                      piece.data(), piece.size(), &left);
    if (code == SQL_NO_DATA) break;
    if (!SQL_SUCCEEDED(code)) check(code);
    if (left == SQL_NULL_DATA) break;
    if (left == SQL_NO_TOTAL) left = room + 1;
    if (left < 0) throw Failure("the ODBC driver gives a value a length of {}", left);
    batch.buffer().append(piece.data(), std::min(left, room));
  } while (left > room);
  batch.end_field(left == SQL_NULL_DATA);
}

bool Statement::fetch(RowBatch& batch, const std::vector<bool>& are_bytes) {
  const SQLRETURN code = SQLFetch(handle_.get());
  if (code == SQL_NO_DATA) return false;
  check(code);
  for (size_t column = 1; column <= batch.width(); ++column) {
    fetch_field(static_cast<SQLUSMALLINT>(column), !are_bytes.empty() && are_bytes[column - 1],
                batch);
  }
  return true;
}

void Statement::close_result() { SQLFreeStmt(handle_.get(), SQL_CLOSE); }

}  // namespace synchpoint::odbc
