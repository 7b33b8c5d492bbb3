#include "common/engines/mariadb/warnings.hpp"

#include <array>

#include "common/base/error.hpp"
#include "common/base/ranges.hpp"
#include "common/base/text.hpp"

namespace synchpoint::mariadb {
namespace {

constexpr std::array kHarmless{
    1287, 1681, 3719, 3778, 4079,  // some syntax, character set or collation is deprecated
    1592,                          // a statement is unsafe to log as such
    1739, 3170,                    // an index cannot be used
};

const char* remedy_for(int code) {
  constexpr int kBeyondPacket = 1301;
  constexpr std::array kCannotConvert{1300, 1977, 3854};
  if (code == kBeyondPacket) return ". Raise its max_allowed_packet";
  return contains(kCannotConvert, code)
             ? ". Correct that text at the source and refresh, or copy its bytes with "
               "--column 'name=CAST(name AS BINARY)'"
             : "";
}

[[noreturn]] void refuse(Connection& connection, std::string_view warning, const char* remedy) {
  connection.set_spoiled(true);
  throw DatabaseError(
      Fault::Other, "01000",
      fmt::format("the server may have altered a value, since it warns: {}{}", warning, remedy));
}

void judge(Connection& connection, int code, std::string_view message) {
  constexpr int kTruncated = 1265;
  const auto is_named = [message](const std::string& column) {
    return message.find("'" + column + "'") != std::string_view::npos;
  };
  if (contains(kHarmless, code) ||
      (code == kTruncated && any_of(connection.lax_columns(), is_named)))
    return;
  refuse(connection, fmt::format("{} ({})", message, code), remedy_for(code));
}

}  // namespace

bool touches_rows(std::string_view sql) {
  const std::string verb = to_lower(trim(sql).substr(0, 6));
  if (verb == "insert" || verb == "update" || verb == "delete") return true;
  return verb == "select" && sql.find(" FROM ") != std::string_view::npos &&
         sql.find("information_schema.") == std::string_view::npos;
}

void refuse_listed_warnings(Connection& connection) {
  const RowBatch warnings = connection.query("SHOW WARNINGS");
  if (warnings.empty())
    refuse(connection, "(no text)", ". To see of what, set its max_error_count above 0");
  for (const Row row : warnings) {
    Fields fields(row);
    if (fields.text() == "Note") continue;
    const int code = fields.small_integer();
    judge(connection, code, fields.text());
  }
}

// The driver prepares every query, and MySQL cannot prepare SHOW WARNINGS. The harmless ones come
// before the first row is read, so the last is the one to judge.
void refuse_last_warning(Connection& connection) {
  connection.execute("GET DIAGNOSTICS @ibmsnap_warnings = NUMBER");
  connection.execute(
      "GET DIAGNOSTICS CONDITION @ibmsnap_warnings @ibmsnap_code = MYSQL_ERRNO, "
      "@ibmsnap_message = MESSAGE_TEXT");
  const RowBatch last = connection.query(
      "SELECT CONCAT(@ibmsnap_warnings), CONCAT(@ibmsnap_code), CONCAT(@ibmsnap_message)");
  Fields fields(last[0]);
  if (fields.integer() == 0) return;
  const int code = fields.small_integer();
  judge(connection, code, fields.text());
}

}  // namespace synchpoint::mariadb
