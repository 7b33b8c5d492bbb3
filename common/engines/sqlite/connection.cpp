#include "common/engines/sqlite/connection.hpp"

#include <sqlite3.h>
#include <filesystem>
#include <map>
#include "common/base/error.hpp"
#include "common/db/tagged_value.hpp"
#include "common/db/values_loader.hpp"
#include "common/engines/sqlite/busy_wait.hpp"
#include "common/engines/sqlite/dialect.hpp"
#include "common/engines/sqlite/read_gate.hpp"

namespace synchpoint::sqlite {
namespace {

constexpr size_t kPreparedStatements = 200;

struct Finalize {
  void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
};
using Prepared = std::unique_ptr<sqlite3_stmt, Finalize>;

// What is no number goes as text, for the column's affinity to judge. A NaN would become NULL.
int bind_field(sqlite3_stmt* statement, int index, Binding binding, Field field) {
  if (!field) return sqlite3_bind_null(statement, index);
  std::string_view text = *field;
  std::string bytes;
  if (const auto tagged = binding == Binding::Tagged ? TaggedValue::of(text) : std::nullopt) {
    using Class = TaggedValue::Class;
    if (!tagged->is_number()) bytes = tagged->bytes();
    text = tagged->is_number() ? tagged->payload : std::string_view(bytes);
    binding = tagged->storage == Class::Integer ? Binding::Integer
              : tagged->storage == Class::Real  ? Binding::Double
              : tagged->storage == Class::Blob  ? Binding::Bytes
                                                : Binding::Text;
  }
  if (const auto integer = binding == Binding::Integer ? parse_integer(text) : std::nullopt)
    return sqlite3_bind_int64(statement, index, *integer);
  if (const auto real =
          binding == Binding::Double && text != "NaN" ? parse_double(text) : std::nullopt)
    return sqlite3_bind_double(statement, index, *real);
  const char* start = text.empty() ? "" : text.data();
  const sqlite3_destructor_type keeping = bytes.empty() ? SQLITE_STATIC : SQLITE_TRANSIENT;
  return binding == Binding::Bytes
             ? sqlite3_bind_blob64(statement, index, start, text.size(), keeping)
             : sqlite3_bind_text64(statement, index, start, text.size(), keeping, SQLITE_UTF8);
}

void add_result_row(sqlite3_stmt* statement, RowBatch& rows) {
  for (int column = 0; std::cmp_less(column, rows.width()); ++column) {
    if (sqlite3_column_type(statement, column) == SQLITE_NULL) {
      rows.add(std::nullopt);
      continue;
    }
    // Text comes as UTF-8, whatever the file's encoding.
    const auto* bytes =
        static_cast<const char*>(sqlite3_column_type(statement, column) == SQLITE_BLOB
                                     ? sqlite3_column_blob(statement, column)
                                     : sqlite3_column_text(statement, column));
    rows.add(std::string_view(bytes, sqlite3_column_bytes(statement, column)));
  }
}

class NativeConnection final : public Connection {
 public:
  NativeConnection(const Address& address, IfMissing if_missing)
      : Connection(address, sqlite::dialect()) {
    open(if_missing);
  }

  NativeConnection(const NativeConnection&) = delete;
  NativeConnection& operator=(const NativeConnection&) = delete;
  ~NativeConnection() override { close(); }

  bool has_other_readers() override {
    return sqlite3_txn_state(file(), nullptr) == SQLITE_TXN_NONE &&
           Fields(run_script("SELECT journal_mode FROM pragma_journal_mode, pragma_schema_version")
                      .rows[0])
                   .text() == "wal" &&
           gate_->has_readers();
  }

  void rest() override {
    if (!in_transaction() && !suspends_triggers_) close();
  }

  int64_t execute_each(const std::string& sql, std::span<const Binding> bindings,
                       const RowBatch& rows) override {
    int64_t matched = 0;
    for (size_t row = 0; row < rows.size(); ++row)
      matched += run_prepared(sql, bindings, rows, row, 1).matched;
    return matched;
  }

  std::unique_ptr<RowStream> open_stream(const Select& select) override;

  std::unique_ptr<RowLoader> load(const BulkInsert& into) override {
    return std::make_unique<ValuesLoader>(dialect(), into,
                                          [this](const std::string& sql, const auto&... rows) {
                                            return run_prepared(sql, rows...).matched;
                                          });
  }

  bool suspend_triggers(bool are_suspended) override {
    if (std::exchange(suspends_triggers_, are_suspended) != are_suspended) {
      copied_schema_.clear();
      copy_own_triggers();
    }
    return true;
  }

  // Null if there is nothing but comments. `rest` gets what follows the first statement.
  Prepared prepare(const char* sql, const char** rest = nullptr) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(file(), sql, -1, &statement, rest));
    return Prepared(statement);
  }

  // Returns whether there is a row.
  bool step(sqlite3_stmt* statement) { return check(sqlite3_step(statement)) == SQLITE_ROW; }

 private:
  void open(IfMissing if_missing) {
    sqlite3* opened = nullptr;
    const int code = sqlite3_open_v2(address().location().c_str(), &opened,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                                         (if_missing == IfMissing::Create ? SQLITE_OPEN_CREATE : 0),
                                     nullptr);
    file_.reset(opened);
    if (code != SQLITE_OK) {
      file_.reset();
      throw UsageError("cannot open {}: {}. Check the rights on it and on its directory.",
                       address().label(), sqlite3_errstr(code));
    }
    gate_ = std::make_unique<ReadGate>(opened);
    sqlite3_extended_result_codes(opened, 1);
    sqlite3_busy_handler(
        opened,
        [](void* wait, int attempts) -> int {
          return static_cast<BusyWait*>(wait)->pause(attempts) ? 1 : 0;
        },
        &busy_);
    for (const auto& [name, setting] : settings_) run_script(setting);
  }

  sqlite3* file() {
    if (!file_) open(IfMissing::Fail);
    return file_.get();
  }

  void close() {
    if (file_) gate_->open();
    prepared_.clear();
    version_queries_.clear();
    file_.reset();
  }

  // A source's file has an application that we must not disturb.
  bool begins_to_write_source(sqlite3_stmt* statement) {
    return sqlite3_stmt_readonly(statement) == 0 &&
           sqlite3_txn_state(file(), nullptr) == SQLITE_TXN_NONE &&
           !std::string_view(sqlite3_sql(statement)).starts_with("PRAGMA") &&
           sqlite3_table_column_metadata(file(), "main", "ibmsnap_unit", nullptr, nullptr, nullptr,
                                         nullptr, nullptr, nullptr) == SQLITE_OK;
  }

  int check(int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return code;
    set_spoiled(true);
    throw DatabaseError(dialect().classify("", code), "HY000", sqlite3_errmsg(file()));
  }

  Outcome finish(sqlite3_stmt* statement) {
    const auto end = [this](sqlite3_stmt* ended) {
      sqlite3_reset(ended);
      const bool is_writing = sqlite3_txn_state(file(), "main") == SQLITE_TXN_WRITE;
      busy_.note_writing(is_writing);
      if (!is_writing) gate_->open();
    };
    if (begins_to_write_source(statement)) gate_->close();
    const std::unique_ptr<sqlite3_stmt, decltype(end)> ending(statement, end);
    const int64_t before = sqlite3_total_changes64(file());
    Outcome outcome;
    for (bool is_first = true; step(statement); is_first = false) {
      if (is_first) outcome.rows = RowBatch(sqlite3_column_count(statement));
      add_result_row(statement, outcome.rows);
    }
    if (sqlite3_total_changes64(file()) != before) outcome.matched = sqlite3_changes64(file());
    return outcome;
  }

  Outcome run(const std::string& sql, const Params& params) override {
    if (!params.empty()) {
      RowBatch values(params.size());
      add_row(values, params);
      return run_prepared(sql, {}, values, 0, 1);
    }

    if (sql.starts_with("PRAGMA") && contains(sql, '='))
      settings_[sql.substr(0, sql.find('='))] = sql;
    if (writes_file(sql)) copy_own_triggers();
    return run_script(sql);
  }

  Outcome run_script(const std::string& sql) {
    Outcome outcome;
    for (const char* rest = sql.c_str(); *rest != '\0';) {
      if (const Prepared statement = prepare(rest, &rest)) outcome = finish(statement.get());
    }
    return outcome;
  }

  Outcome run_prepared(const std::string& sql, std::span<const Binding> bindings,
                       const RowBatch& rows, size_t first, size_t count) {
    if (writes_file(sql)) copy_own_triggers();
    if (prepared_.size() >= kPreparedStatements && !prepared_.contains(sql)) prepared_.clear();
    Prepared& statement = prepared_[sql];
    if (!statement) statement = prepare(sql.c_str());
    int index = 0;
    for (size_t number = first; number < first + count; ++number) {
      const Row row = rows[number];
      for (size_t column = 0; column < rows.width(); ++column)
        check(bind_field(statement.get(), ++index,
                         bindings.empty() ? Binding::Text : bindings[column], row[column]));
    }
    return finish(statement.get());
  }

  bool writes_file(std::string_view sql) const {
    const auto begins = [start = trim(sql)](std::string_view word) {
      return start.starts_with(word);
    };
    return suspends_triggers_ && !any_of(std::array{"SELECT", "PRAGMA", "BEGIN", "COMMIT",
                                                    "ROLLBACK", "SAVEPOINT", "RELEASE"},
                                         begins);
  }

  std::string schema_versions() {
    std::string versions;
    for (const char* sql : {"PRAGMA main.schema_version", "PRAGMA temp.schema_version"}) {
      Prepared& statement = version_queries_[sql];
      if (!statement) statement = prepare(sql);
      versions += Fields(finish(statement.get()).rows[0]).text() + " ";
    }
    return versions;
  }

  // SQLite can only turn off all triggers but temporary ones, and those that capture the file's
  // changes must still fire. So the session has temporary copies of those, for as long as the file
  // has others too. They are made anew after any change of the schema, or its rollback.
  void copy_own_triggers() {
    if (schema_versions() == copied_schema_) return;
    const auto texts = [this](const std::string& sql) {
      return map_to(run_script(sql).rows, [](Row row) { return Fields(row).text(); });
    };
    for (const std::string& name : texts("SELECT name FROM temp.sqlite_schema WHERE type = "
                                         "'trigger' AND name GLOB 'copy*_ibmsnap_*'"))
      run_script("DROP TRIGGER IF EXISTS temp." + quote(name));
    const std::string triggers =
        "SELECT sql FROM main.sqlite_schema WHERE type = 'trigger' AND name ";
    const bool turns_off =
        suspends_triggers_ && !texts(triggers + "NOT GLOB 'ibmsnap_*' LIMIT 1").empty();
    check(sqlite3_db_config(file(), SQLITE_DBCONFIG_ENABLE_TRIGGER, turns_off ? 0 : 1, nullptr));
    // A copy whose table is gone cannot be dropped, so no name is used twice.
    const std::string start = fmt::format("CREATE TEMP TRIGGER copy{}_", ++copyings_);
    for (const std::string& sql :
         turns_off ? texts(triggers + "GLOB 'ibmsnap_*' ORDER BY rowid") : Strings())
      run_script(start + sql.substr(sql.find("ibmsnap_")));
    copied_schema_ = schema_versions();
  }

  BusyWait busy_{address().location()};
  std::unique_ptr<ReadGate> gate_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> file_{nullptr, sqlite3_close_v2};
  std::map<std::string, Prepared> prepared_;
  std::map<std::string_view, Prepared> version_queries_;
  std::map<std::string, std::string> settings_;
  bool suspends_triggers_ = false;
  std::string copied_schema_;
  int copyings_ = 0;
};

class NativeStream final : public RowStream {
 public:
  NativeStream(NativeConnection& connection, const Select& select)
      : connection_(connection),
        width_(select.columns.size()),
        statement_(connection.prepare(
            fmt::format("SELECT {} FROM {}", join(select.columns, ", "), select.from).c_str())) {}

  bool next(RowBatch& batch) override {
    batch = RowBatch(width_);
    while (statement_ && batch.memory() < kBatchBytes) {
      connection_.step(statement_.get()) ? add_result_row(statement_.get(), batch)
                                         : statement_.reset();
    }
    return !batch.empty();
  }

 private:
  NativeConnection& connection_;
  size_t width_;
  Prepared statement_;
};

std::unique_ptr<RowStream> NativeConnection::open_stream(const Select& select) {
  return std::make_unique<NativeStream>(*this, select);
}

}  // namespace

std::unique_ptr<Connection> connect_natively(const Address& address, IfMissing if_missing) {
  const std::filesystem::path file = address.location();
  if (!std::filesystem::is_directory(file.parent_path()))
    throw UsageError("cannot open {}: create the directory {} first", address.label(),
                     file.parent_path().string());
  if (if_missing == IfMissing::Fail && !std::filesystem::exists(file)) {
    throw UsageError(
        "{} does not exist. Check the path. A target's file is created when you subscribe it.",
        address.label());
  }
  return std::make_unique<NativeConnection>(address, if_missing);
}

}  // namespace synchpoint::sqlite
