#include "apply/commands/cli/flags.hpp"

#include "apply/subscribe/options.hpp"
#include "common/base/ranges.hpp"
#include "common/cli/common_flags.hpp"

namespace synchpoint::apply {
namespace {

constexpr int64_t kDefaultWaitSeconds = 30;
constexpr int64_t kDefaultJobs = 2;

}  // namespace

Flag shared_flag(std::string_view name) {
  static const std::vector<Flag> kFlags{
      {"target", "URL", "the target database (or SYNCHPOINT_TARGET)"},
      {"source", "URL", "in place of the address that is remembered"},
      distribution_flag(),
      {"control", "URL", "keeps a ClickHouse target's control tables (where Capture's are)"},
      {"set", "NAME", "the subscription set"},
      {"wait", "SECONDS", "how long to wait for Capture's answer (30)"},
      {"jobs", "N", "how many tables, or parts of one, to copy at once (2)"},
      {"format", "FORMAT", "text or json"},
      {"from", "FOLDER", "the snapshot"}};
  const Flag* found = find_by(kFlags, &Flag::name, name);
  return found != nullptr ? *found : option_named(name).flag;
}

void refuse_together(const Arguments& arguments, const std::string& one, const std::string& other) {
  if (arguments.has(one) && arguments.has(other))
    throw UsageError("give --{} or --{}, not both", one, other);
}

Duration wait_of(const Arguments& arguments) {
  return std::chrono::seconds(arguments.number("wait", 0).value_or(kDefaultWaitSeconds));
}

RunRequest run_request(const Arguments& arguments) {
  return {arguments.address("target"),
          arguments.optional_address("source"),
          arguments.optional("qualifier"),
          arguments.optional("set"),
          wait_of(arguments),
          static_cast<size_t>(arguments.number("jobs", 1).value_or(kDefaultJobs))};
}

SetChoice set_choice(const Arguments& arguments) {
  return {arguments.address("target"), arguments.optional_address("source"),
          arguments.required("set"), arguments.tables()};
}

TableRequest table_request(const Arguments& arguments) {
  return {.selection = arguments.required_selection(),
          .refresh_only = arguments.has("refresh-only"),
          .listed_columns = arguments.optional("columns"),
          .excluded_columns = arguments.all("exclude-column"),
          .columns = arguments.all("column"),
          .filter = arguments.optional("where"),
          .masks = arguments.all("mask")};
}

bool wants_json(const Arguments& arguments) {
  const std::string format = to_lower(arguments.optional("format").value_or("text"));
  if (format != "text" && format != "json") throw UsageError("--format is text or json");
  return format == "json";
}

}  // namespace synchpoint::apply
