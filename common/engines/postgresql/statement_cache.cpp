#include "common/engines/postgresql/statement_cache.hpp"

#include "common/db/connection.hpp"

namespace synchpoint::postgresql {
namespace {

// A plan that was made for a small table must not outlast its growth by much.
constexpr Duration kPlanLifetime = std::chrono::seconds(3);
constexpr int kUsesBeforePreparing = 3;
constexpr size_t kMostEntries = 500;
// A statement with more than this gets a plan that fits its parameters.
constexpr size_t kMostBytes = size_t{16} << 10;

std::string numbered(const std::string& sql, const Params& params) {
  return params.empty()
             ? sql
             : replace_markers(sql, [](size_t index) { return fmt::format("${}", index + 1); });
}

bool is_small(const std::string& sql, const Params& params) {
  size_t bytes = sql.size();
  for (const Param& param : params) bytes += param.text ? param.text->size() : 0;
  return bytes <= kMostBytes;
}

}  // namespace

Result StatementCache::execute_once(const std::string& sql, const Params& params) {
  return link_.execute(numbered(sql, params), params);
}

Result StatementCache::execute_often(const std::string& sql, const Params& params) {
  if (expiry_.passed() || entries_.size() >= kMostEntries) forget_plans();
  if (!is_small(sql, params)) return execute_once(sql, params);
  Entry& entry = entries_[sql];
  if (++entry.uses < kUsesBeforePreparing || !handles_rows(sql)) return execute_once(sql, params);
  if (entry.name.empty()) entry.name = prepare(sql, params);
  return link_.execute_prepared(entry.name, params);
}

Result StatementCache::execute_with_one_plan(const std::string& sql, const Params& params,
                                             bool in_transaction) {
  Entry& entry = lasting_[sql];
  if (entry.name.empty()) entry.name = prepare(sql, params);
  const std::string arguments = join(params, ", ", [](const Param& param) {
    return param.text ? enquote(*param.text, '\'') : "NULL";
  });
  Result result =
      link_.execute(fmt::format("SET LOCAL plan_cache_mode = force_generic_plan; EXECUTE {}{}",
                                entry.name, params.empty() ? "" : "(" + arguments + ")"));
  // The setting ends with the text's own transaction; in the caller's it has to be taken back.
  if (in_transaction) link_.execute("SET LOCAL plan_cache_mode = DEFAULT");
  return result;
}

std::string StatementCache::prepare(const std::string& sql, const Params& params) {
  std::string name = "ibmsnap_" + random_token();
  link_.prepare(name, numbered(sql, params));
  return name;
}

void StatementCache::forget_plans() {
  std::string statements;
  for (const auto& [sql, entry] : entries_) {
    if (!entry.name.empty()) statements += fmt::format("DEALLOCATE {};", entry.name);
  }
  entries_.clear();
  expiry_ = Deadline(kPlanLifetime);
  if (!statements.empty()) link_.execute(statements);
}

}  // namespace synchpoint::postgresql
