#include "capture/postgresql/engine.hpp"

#include "capture/log_engine.hpp"
#include "capture/postgresql/checks.hpp"
#include "capture/postgresql/fingerprint.hpp"
#include "capture/postgresql/inspector.hpp"
#include "capture/postgresql/slot.hpp"
#include "capture/postgresql/wal_reader.hpp"
#include "capture/register_store.hpp"
#include "common/db/transaction.hpp"
#include "common/embedded_sql.hpp"
#include "common/log.hpp"
#include "common/postgresql/catalog.hpp"
#include "common/postgresql/dialect.hpp"
#include "common/ranges.hpp"

namespace synchpoint::capture {
namespace {

class PostgresqlEngine final : public LogEngine {
 public:
  explicit PostgresqlEngine(Connection& source) : source_(source) {}

  std::vector<SourceTable> user_tables() override {
    return map_to(source_.query(embedded_sql("postgresql/user_tables.sql")), [](Row row) {
      Fields fields(row);
      SourceTable table{fields.table_name(), fields.flag()};
      if (!fields.flag())
        table.unfit =
            fmt::format("is unlogged, and is left out. To replicate it: ALTER TABLE {} SET LOGGED;",
                        to_string(table.name));
      return table;
    });
  }

  Strings search_path() override { return postgresql::search_path(source_); }
  Findings check_server() override { return check_postgresql_server(source_); }
  Findings check_table(const Registration& planned) override {
    return check_postgresql_table(source_, planned);
  }

  void install() override {
    execute_all(statements_to_set_up(source_));
    create_capture_tables(source_);
    execute_all(split_script(embedded_sql("postgresql/source_tables.sql")));
  }

  void uninstall() override {
    drop_slot(source_);
    drop_capture_tables(source_);
    for (const std::string& statement :
         Strings{fmt::format("DROP PUBLICATION IF EXISTS {}", kPublication),
                 "DROP TABLE IF EXISTS asn.ibmsnap_signal", "DROP SCHEMA IF EXISTS asn"}) {
      try {
        source_.execute(statement);
      } catch (const DatabaseError& error) {
        if (error.sqlstate() == "2BP01") continue;  // the schema holds Apply's tables too
        if (error.fault() != Fault::Denied) throw;
        log::warning("its owner must still run: {};", statement);
      }
    }
  }

  // No domain, limit or user-defined type: nothing may refuse a row, or keep a type from being
  // dropped.
  std::string cd_type(const ColumnType& type) const override {
    return type.built_in ? type.base : "text";
  }

  // CD tables fill and empty all the time.
  std::string_view cd_table_options() const override {
    return " WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 0, "
           "vacuum_truncate = false)";
  }

  size_t max_name_bytes() const override { return postgresql::kMaxNameBytes; }
  bool renames_cd_columns() const override { return true; }

  std::string start_logging(const Registration& planned, Strings& notes) override {
    return publish_table(source_, planned, notes);
  }

  Strings stop_logging(const Registration& registration) override {
    return unpublish_table(source_, registration);
  }

  Strings owner_statements(const std::vector<Registration>& planned) override {
    Strings statements = statements_to_set_up(source_);
    const std::string role = source_.query_value("SELECT quote_ident(current_user)").value_or("");
    if (!statements.empty()) {
      statements.push_back("GRANT ALL ON SCHEMA asn TO " + role + " WITH GRANT OPTION");
      statements.push_back("GRANT ALL ON asn.ibmsnap_signal TO " + role + " WITH GRANT OPTION");
    }
    for (const Registration& registration : planned) {
      for (const Part& part : read_parts(source_, table_id(registration.source).value_or(0))) {
        const Strings more = statements_to_publish(registration, part);
        statements.insert(statements.end(), more.begin(), more.end());
      }
    }
    return statements;
  }

  std::optional<int64_t> table_id(const TableName& name) override {
    return parse_integer(postgresql::table_oid(source_, name).value_or(""));
  }

  int64_t table_id(const Registration& registration) const override {
    return fingerprint(registration).table;
  }

  std::vector<int> changed_registrations(const Registrations& all) override {
    if (streaming_ && !may_stream(source_)) throw TryLater("synchronous_standby_names has changed");
    if (!statements_to_set_up(source_).empty()) {
      throw LogLost(fmt::format("the publication {} was dropped or altered", kPublication));
    }
    auto digests = read_digests(
        source_, map_to(all, [this](auto& entry) { return fingerprint(entry.second).table; }));
    const bool mending_is_due = next_mending_.passed();
    if (mending_is_due) next_mending_ = Deadline(std::chrono::seconds(30));
    std::vector<int> changed;
    for (const auto& [id, registration] : all) {
      const Fingerprint& known = fingerprint(registration);
      const auto digest = digests.find(known.table);
      if (registration.state == RegistrationState::Dropped) continue;
      if (digest == digests.end() || digest->second != known.digest ||
          (known.lacks_identity && mending_is_due))
        changed.push_back(id);
    }
    return changed;
  }

  Inspection inspect(const Registration& registration) override {
    return inspect_table(source_, *this, registration);
  }

  std::vector<int64_t> log_ids(const Registration& registration) const override {
    return map_to(fingerprint(registration).parts, [](auto& part) { return part.first; });
  }

  // The publication must be older than the slot: the log is decoded under the catalogue of its
  // time.
  std::string start_log() override {
    execute_all(statements_to_set_up(source_));
    return spell_lsn(create_slot(source_));
  }

  std::unique_ptr<LogReader> open_log(const std::string& bookmark,
                                      CatalogListener& /*catalog*/) override {
    streaming_ = may_stream(source_);
    return open_wal(source_, parse_lsn(bookmark), streaming_);
  }
  LogPosition end_of_log() override {
    return query_lsn(source_, "SELECT pg_current_wal_insert_lsn()");
  }
  std::string spell(LogPosition position) const override { return spell_lsn(position); }

  // An id of its own is later than that of every transaction under way.
  std::optional<std::string> writer_horizon() override {
    return source_.query_value("SELECT pg_current_xact_id()");
  }

  void await_visible(int64_t transaction_id) override {
    while (
        !source_.query_flag("SELECT pg_visible_in_snapshot(CAST(? AS xid8), pg_current_snapshot())",
                            {transaction_id})) {
      pause_for(Duration(5));
    }
  }

 private:
  void execute_all(const Strings& statements) {
    for (const std::string& statement : statements) source_.execute(statement);
  }

  // Every commit asks for each of them, so they are parsed once.
  const Fingerprint& fingerprint(const Registration& registration) const {
    auto& [json, parsed] = fingerprints_[registration.id];
    if (json != registration.fingerprint) {
      json = registration.fingerprint;
      parsed = fingerprint_of(registration);
    }
    return parsed;
  }

  Connection& source_;
  bool streaming_ = false;
  Deadline next_mending_;
  mutable std::map<int, std::pair<std::string, Fingerprint>> fingerprints_;
};

}  // namespace

std::unique_ptr<SourceEngine> postgresql_engine(Connection& source) {
  return std::make_unique<PostgresqlEngine>(source);
}

}  // namespace synchpoint::capture
