#include "common/db/dialect.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/log.hpp"

namespace synchpoint {
namespace {

class SessionLock final : public Lock {
 public:
  SessionLock(Connection& connection, std::string release_sql)
      : connection_(connection), release_sql_(std::move(release_sql)) {}

  ~SessionLock() override {
    try {
      connection_.query(release_sql_);
    } catch (const std::exception& error) {
      log::write(log::Level::Debug, error.what());  // the session is gone, and the lock with it
    }
  }

 private:
  Connection& connection_;
  std::string release_sql_;
};

}  // namespace

void Dialect::begin(Connection& connection, Access access) const {
  for (const std::string& statement : begin_statements(access)) connection.execute(statement);
}

std::string quote(std::string_view identifier) { return enquote(identifier, '"'); }

std::string quote(const TableName& name) {
  return name.schema.empty() ? quote(name.table) : quote(name.schema) + "." + quote(name.table);
}

std::string quote_list(const Strings& identifiers) {
  return join(identifiers, ", ", [](const std::string& name) { return quote(name); });
}

std::unique_ptr<Lock> await_lock(Connection& connection, const std::string& name, Duration wait) {
  const Deadline limit(wait);
  while (true) {
    auto lock = connection.try_lock(name);
    if (lock || limit.passed()) return lock;
    pause_for(Duration(20));
  }
}

std::unique_ptr<Lock> try_session_lock(Connection& connection, const std::string& take_sql,
                                       std::string release_sql) {
  if (!connection.query_flag(take_sql)) return nullptr;
  return std::make_unique<SessionLock>(connection, std::move(release_sql));
}

std::optional<std::string> Dialect::own_sql(std::string_view name) const {
  const auto text = find_embedded_sql(fmt::format("{}/{}.sql", to_lower(this->name()), name));
  return text ? std::optional(std::string(trim(*text))) : std::nullopt;
}

std::string shortened_name(const std::string& name) {
  constexpr size_t kKeptBytes = 54;  // so that it has at most PostgreSQL's 63
  const std::string_view start = clip(name, kKeptBytes);
  const auto rare = std::find_if(start.begin(), start.end(),
                                 [](char c) { return static_cast<uint8_t>(c) >= 0xF0; });
  // FNV-1a, which must never change.
  uint32_t hash = 2166136261U;
  for (const char c : name) hash = (hash ^ static_cast<uint8_t>(c)) * 16777619U;
  return fmt::format("{}_{:08x}", std::string(start.begin(), rare), hash);
}

}  // namespace synchpoint
