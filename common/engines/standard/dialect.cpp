#include "common/engines/standard/dialect.hpp"

#include "common/base/ranges.hpp"
#include "common/db/file_lock.hpp"
#include "common/engines/standard/catalog.hpp"

namespace synchpoint::standard {
namespace {

// SQL has no locks but those of rows, so these hold only among the programs of one host.
class HostLock final : public Lock {
 public:
  HostLock(Session& session, std::unique_ptr<Lock> held)
      : session_(session), held_(std::move(held)) {}
  ~HostLock() override { session_.hold_while_reading(std::move(held_)); }

 private:
  Session& session_;
  std::shared_ptr<Lock> held_;
};

// Each session has its own, since it holds what that one's driver has told.
class StandardDialect final : public Dialect {
 public:
  void learn(const Product& product) {
    long_text_ = product.long_text();
    upper_case_ = product.upper_case;
  }

  Engine engine() const override { return Engine::Standard; }
  std::string_view name() const override { return "standard SQL"; }

  void prepare_session(Connection& /*connection*/) const override {}
  void prepare_source_session(Connection& connection) const override {
    refuse_as_source(connection);
  }
  KeyValues odbc_attributes(const Address& /*address*/) const override { return {}; }

  Fault classify(std::string_view sqlstate, int /*native_code*/) const override {
    const auto begins = [sqlstate](const std::vector<std::string_view>& starts) {
      return any_of(starts, [sqlstate](auto start) { return sqlstate.starts_with(start); });
    };
    if (begins({"08", "40003"})) return Fault::ConnectionLost;
    if (begins({"23503"})) return Fault::ForeignKeyViolation;
    if (begins({"23505", "23000"})) return Fault::UniqueViolation;
    // The last two are warnings, of a value that was cut short.
    if (begins({"22", "23", "40002", "01004", "01S07"})) return Fault::BadValue;
    if (begins({"40", "HYT"})) return Fault::Contention;
    if (begins({"42501"})) return Fault::Denied;
    if (begins({"42S02", "42S22", "42P01", "42704"})) return Fault::Undefined;
    return Fault::Other;
  }

  // Not every database takes a long value in count().
  std::string count_values(const std::string& value) const override {
    return fmt::format("sum(CASE WHEN {} IS NULL THEN 0 ELSE 1 END)", value);
  }

  std::optional<std::string> byte_length(const std::string& /*value*/,
                                         bool /*is_text*/) const override {
    return std::nullopt;
  }

  Strings begin_statements(Access /*access*/) const override { return {}; }
  void begin(Connection& connection, Access access) const override {
    Session::of(connection).begin(access);
  }
  void commit(Connection& connection) const override { Session::of(connection).end(SQL_COMMIT); }
  void roll_back(Connection& connection) const override {
    Session::of(connection).end(SQL_ROLLBACK);
  }
  bool has_savepoints() const override { return false; }
  bool ddl_is_transactional() const override { return false; }
  std::string_view row_lock_clause() const override { return ""; }

  // Times are text, since a timestamp need not have microseconds.
  ControlTableWords control_table_words() const override {
    return {.name = "VARCHAR(128)",
            .long_text = long_text_,
            .timestamp = "VARCHAR(32)",
            .serial_key = "BIGINT NOT NULL PRIMARY KEY",
            .numbers_rows = false,
            .upper_case = upper_case_};
  }

  bool table_exists(Connection& connection, const TableName& name) const override {
    return has_table(Session::of(connection), name);
  }

  Strings tables_beside_control(Connection& connection) const override {
    return table_names(Session::of(connection));
  }

  bool name_is_taken(Connection& connection, const TableName& name) const override {
    return has_table_or_view(Session::of(connection), name);
  }

  std::optional<TableShape> describe(Connection& connection, const TableName& name) const override {
    return describe_table(Session::of(connection), name);
  }

  std::unique_ptr<Lock> try_lock(Connection& connection, const std::string& name) const override {
    Session& session = Session::of(connection);
    auto held = try_file_lock(host_lock_file(), identity_of(session) + "\n" + name);
    return held ? std::make_unique<HostLock>(session, std::move(held)) : nullptr;
  }

 private:
  // One target may have many addresses, but until its first subscription nothing else names it.
  std::string identity_of(Session& session) const {
    const TableName table = session.control_table("target");
    if (!target_id_ && has_table(session, table))
      target_id_ = session.query_value("SELECT target_id FROM " + quote(table));
    return target_id_ ? *target_id_ + session.product().database : session.address().label();
  }

  std::string long_text_;
  bool upper_case_ = false;
  mutable std::optional<std::string> target_id_;
};

}  // namespace

std::unique_ptr<Connection> connect(const Address& address, const KeyValues& login) {
  auto owned = std::make_unique<StandardDialect>();
  StandardDialect& dialect = *owned;
  auto session = std::make_unique<Session>(address, login, std::move(owned));
  dialect.learn(session->product());
  return session;
}

void refuse_as_source(const Connection& connection) {
  throw UsageError(
      "{} gets only standard SQL, so it can be a target but no source. A source must be "
      "PostgreSQL, MariaDB, MySQL or SQLite, and its address must not have Dialect=standard.",
      connection.address().label());
}

}  // namespace synchpoint::standard
