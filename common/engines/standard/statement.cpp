#include "common/engines/standard/statement.hpp"

#include <cstring>

#include "common/base/error.hpp"

namespace synchpoint::standard {
namespace {

constexpr size_t kLongestBoundText = 4000;
constexpr size_t kDateLength = 10;
constexpr size_t kTimeLength = 8;
constexpr size_t kFractionAt = kDateLength + 1 + kTimeLength + 1;

template <typename Value>
Value require(const std::optional<Value>& parsed, std::string_view text) {
  if (parsed) return *parsed;
  throw DatabaseError(Fault::BadValue, "22018",
                      fmt::format("ODBC has no value for '{}'", show_value(text)));
}

// The digits at a place in a date or a time. Beyond its end they are zeros.
SQLUSMALLINT part(std::string_view text, size_t at, size_t digits, int64_t most) {
  const auto value = at < text.size() ? parse_integer(text.substr(at, digits)) : 0;
  return static_cast<SQLUSMALLINT>(
      require(value >= 0 && value <= most ? value : std::nullopt, text));
}

SQL_DATE_STRUCT date_of(std::string_view text) {
  return {static_cast<SQLSMALLINT>(part(text, 0, 4, 9999)), part(text, 5, 2, 12),
          part(text, 8, 2, 31)};
}

SQL_TIME_STRUCT time_of(std::string_view text) {
  return {part(text, 0, 2, 23), part(text, 3, 2, 59), part(text, 6, 2, 59)};
}

// Its digits, without the zeros at their end.
std::string_view fraction_of(std::string_view text) {
  if (text.size() <= kFractionAt || text[kFractionAt - 1] != '.') return "";
  text.remove_prefix(kFractionAt);
  text = text.substr(0, text.find('+'));
  return text.substr(0, text.find_last_not_of('0') + 1);
}

SQL_TIMESTAMP_STRUCT date_time_of(std::string_view text) {
  const auto [year, month, day] = date_of(text);
  const auto [hour, minute, second] = time_of(text.substr(std::min(kDateLength + 1, text.size())));
  const int64_t nanoseconds =
      require(parse_integer(fmt::format("{:0<9}", fraction_of(text))), text);
  return {year, month, day, hour, minute, second, static_cast<SQLUINTEGER>(nanoseconds)};
}

template <typename Date>
std::string date_text(const Date& date) {
  return fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
}

template <typename Time>
std::string time_text(const Time& time) {
  return fmt::format("{:02}:{:02}:{:02}", time.hour, time.minute, time.second);
}

std::string date_time_text(const SQL_TIMESTAMP_STRUCT& time) {
  return fmt::format("{} {}.{:09}", date_text(time), time_text(time), time.fraction);
}

// Some drivers leave out the zero before the point.
std::string decimal_text(std::string text) {
  const size_t first = text.starts_with('-') ? 1 : 0;
  return text.find('.') == first ? text.insert(first, "0") : text;
}

bool is_binary(SQLSMALLINT type) {
  return type == SQL_BINARY || type == SQL_VARBINARY || type == SQL_LONGVARBINARY;
}

}  // namespace

void TypedStatement::limit_rows(size_t count) {
  // Only a hint: fetch_all() stops there whatever the driver makes of it.
  SQLSetStmtAttr(handle(), SQL_ATTR_MAX_ROWS, odbc::as_pointer(count), 0);
}

std::vector<Binding> TypedStatement::described_bindings(size_t count) {
  std::vector<Binding> bindings;
  while (bindings.size() < count) {
    SQLSMALLINT type = SQL_VARCHAR;  // which stays if the driver cannot tell
    SQLULEN size = 0;
    SQLSMALLINT scale = 0;
    SQLSMALLINT nullable = 0;
    SQLDescribeParam(handle(), static_cast<SQLUSMALLINT>(bindings.size() + 1), &type, &size, &scale,
                     &nullable);
    const bool is_number = type == SQL_SMALLINT || type == SQL_INTEGER || type == SQL_BIGINT ||
                           type == SQL_NUMERIC || type == SQL_DECIMAL;
    bindings.push_back(is_number ? Binding::Integer : Binding::Text);
  }
  return bindings;
}

void TypedStatement::bind(size_t index, Binding binding, Field field) {
  Slot& slot = slots_[index];
  const std::string_view text = field && !field->empty() ? *field : "";
  slot.length = field ? static_cast<SQLLEN>(text.size()) : SQL_NULL_DATA;
  const auto bind_as = [&](SQLSMALLINT c_type, SQLSMALLINT type, size_t size, size_t scale,
                           const char* value) {
    check(SQLBindParameter(handle(), static_cast<SQLUSMALLINT>(index + 1), SQL_PARAM_INPUT, c_type,
                           type, std::max<size_t>(size, 1), static_cast<SQLSMALLINT>(scale),
                           odbc::as_sql_text(value), std::max<SQLLEN>(slot.length, 0),
                           &slot.length));
  };
  const auto bind_parsed = [&](SQLSMALLINT c_type, SQLSMALLINT type, size_t size, auto parse) {
    if (field) {
      const auto value = parse(text);
      std::memcpy(slot.value.data(), &value, sizeof value);
      slot.length = sizeof value;
    }
    const size_t scale = type == SQL_TYPE_TIMESTAMP ? fraction_of(text).size() : 0;
    bind_as(c_type, type, scale > 0 ? kFractionAt + scale : size, scale, slot.value.data());
  };
  if (binding == Binding::Integer && product_.type_with(SQL_BIGINT) == nullptr)
    binding = Binding::Decimal;
  switch (binding) {
    case Binding::Boolean:
      return bind_parsed(SQL_C_BIT, SQL_BIT, 1, [](auto each) { return SQLCHAR{each == "1"}; });
    case Binding::Integer:
      return bind_parsed(SQL_C_SBIGINT, SQL_BIGINT, 19,
                         [](auto each) { return require(parse_integer(each), each); });
    case Binding::Single:
      return bind_parsed(SQL_C_FLOAT, SQL_REAL, 7,
                         [](auto each) { return require(parse_float(each), each); });
    case Binding::Double:
      return bind_parsed(SQL_C_DOUBLE, SQL_DOUBLE, 15,
                         [](auto each) { return require(parse_double(each), each); });
    case Binding::Date: return bind_parsed(SQL_C_TYPE_DATE, SQL_TYPE_DATE, kDateLength, date_of);
    case Binding::Time: return bind_parsed(SQL_C_TYPE_TIME, SQL_TYPE_TIME, kTimeLength, time_of);
    case Binding::DateTime:
      return bind_parsed(SQL_C_TYPE_TIMESTAMP, SQL_TYPE_TIMESTAMP, kFractionAt - 1, date_time_of);
    case Binding::Decimal: {
      const size_t point = std::min(text.find('.'), text.size() - 1);
      const size_t digits =
          std::count_if(text.begin(), text.end(), [](char c) { return c >= '0'; });
      return bind_as(SQL_C_CHAR, SQL_DECIMAL, digits, text.size() - 1 - point, text.data());
    }
    case Binding::Bytes:
      return bind_as(SQL_C_BINARY,
                     text.size() > kLongestBoundText ? SQL_LONGVARBINARY : SQL_VARBINARY,
                     text.size(), 0, text.data());
    case Binding::Text:
    case Binding::Tagged: break;
  }
  bind_as(SQL_C_CHAR, text.size() > kLongestBoundText ? SQL_LONGVARCHAR : SQL_VARCHAR, text.size(),
          0, text.data());
}

int64_t TypedStatement::execute(std::span<const Binding> bindings, Row values) {
  slots_.resize(bindings.size());
  for (size_t index = 0; index < bindings.size(); ++index)
    bind(index, bindings[index], values[index]);
  return matched(SQLExecute(handle()));
}

template <typename Value>
std::optional<Value> TypedStatement::get(SQLUSMALLINT column, SQLSMALLINT c_type) {
  Value value{};
  SQLLEN length = 0;
  check(SQLGetData(handle(), column, c_type, &value, sizeof value, &length));
  return length == SQL_NULL_DATA ? std::nullopt : std::optional(value);
}

std::optional<std::string> TypedStatement::spelt(SQLUSMALLINT column, SQLSMALLINT type) {
  const auto with = [](const auto& value, auto spell) -> std::optional<std::string> {
    if (!value) return std::nullopt;
    return spell(*value);
  };
  switch (type) {
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE:
      return with(get<double>(column, SQL_C_DOUBLE),
                  [](double value) { return fmt::format("{}", value); });
    case SQL_TYPE_DATE:
      return with(get<SQL_DATE_STRUCT>(column, SQL_C_TYPE_DATE), date_text<SQL_DATE_STRUCT>);
    case SQL_TYPE_TIME:
      return with(get<SQL_TIME_STRUCT>(column, SQL_C_TYPE_TIME), time_text<SQL_TIME_STRUCT>);
    case SQL_TYPE_TIMESTAMP:
      return with(get<SQL_TIMESTAMP_STRUCT>(column, SQL_C_TYPE_TIMESTAMP), date_time_text);
    default: break;
  }
  RowBatch one;
  fetch_field(column, is_binary(type), one);
  return with(one[0][0], [type](std::string_view text) {
    if (type == SQL_DECIMAL || type == SQL_NUMERIC) return decimal_text(std::string(text));
    if (!is_binary(type)) return type == SQL_GUID ? to_lower(text) : std::string(text);
    std::string hex = "\\x";
    append_hex(text, hex);
    return hex;
  });
}

bool TypedStatement::fetch(RowBatch& batch) {
  while (result_types_.size() < batch.width()) {
    SQLSMALLINT& type = result_types_.emplace_back();
    SQLSMALLINT unused = 0;
    SQLULEN size = 0;
    check(SQLDescribeCol(handle(), static_cast<SQLUSMALLINT>(result_types_.size()), nullptr, 0,
                         &unused, &type, &size, &unused, &unused));
  }
  const SQLRETURN code = SQLFetch(handle());
  if (code == SQL_NO_DATA) return false;
  check(code);
  for (SQLUSMALLINT column = 0; const SQLSMALLINT type : result_types_)
    batch.add(spelt(++column, type));
  return true;
}

RowBatch TypedStatement::fetch_all(size_t limit) {
  const size_t width = result_width();
  RowBatch rows(std::max<size_t>(width, 1));
  while (width > 0 && rows.size() < limit && fetch(rows)) {
  }
  return rows;
}

}  // namespace synchpoint::standard
