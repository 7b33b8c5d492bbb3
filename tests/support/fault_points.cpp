// Live fault points, linked only into the tests' copies of the programs.
//
// SYNCHPOINT_FAULT=name:action[:nth] acts once, the nth time (by default the first) that the
// program passes the named point:
//   kill  the program dies as by kill -9
//   stop  it freezes until the test sends SIGCONT
//   lose  it sees a lost connection
//
// SYNCHPOINT_FAULT=read-COLUMN:action garbles every read of that column of a source's table:
//   null  its values come as NULL
//   cut   only their first four characters come

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>

#include <stdexcept>
#include "common/base/error.hpp"
#include "common/base/fault_point.hpp"

namespace synchpoint {
namespace {

struct Order {
  std::string point;
  std::string action;
  long nth = 1;
};

Order read_order() {
  Order order;
  const char* text = std::getenv("SYNCHPOINT_FAULT");
  if (text == nullptr) return order;
  std::istringstream fields(text);
  std::getline(fields, order.point, ':');
  std::getline(fields, order.action, ':');
  if (!fields.eof()) fields >> order.nth;
  const bool known = order.action == "kill" || order.action == "stop" || order.action == "lose" ||
                     order.action == "throw" || order.action == "null" || order.action == "cut";
  if (!known || order.nth < 1) {
    std::fprintf(stderr, "SYNCHPOINT_FAULT=%s is not name:kill|stop|lose|throw|null|cut[:nth]\n",
                 text);
    std::abort();
  }
  return order;
}

}  // namespace

void fault_point(std::string_view name) {
  static const Order kOrder = read_order();
  static std::atomic<long> passes = 0;
  if (name != kOrder.point || ++passes != kOrder.nth) return;
  if (kOrder.action == "lose") {
    throw DatabaseError(Fault::ConnectionLost, "08006", "connection lost at " + kOrder.point);
  }
  if (kOrder.action == "throw") throw std::logic_error("thrown at " + kOrder.point);
  std::raise(kOrder.action == "kill" ? SIGKILL : SIGSTOP);
}

std::string read_fault_point(std::string_view column, std::string sql) {
  static const Order kOrder = read_order();
  if (kOrder.point != "read-" + std::string(column)) return sql;
  return kOrder.action == "null" ? "NULLIF(" + sql + ", " + sql + ")" : "substr(" + sql + ", 1, 4)";
}

}  // namespace synchpoint
