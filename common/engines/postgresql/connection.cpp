#include "common/engines/postgresql/connection.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/log.hpp"
#include "common/db/copy_format.hpp"
#include "common/engines/postgresql/dialect.hpp"
#include "common/engines/postgresql/link.hpp"
#include "common/engines/postgresql/statement_cache.hpp"

namespace synchpoint::postgresql {
namespace {

// The catalogue queries that are asked again and again, and take far longer to plan than to run.
bool is_planned_once(const std::string& sql) {
  static const Strings kQueries =
      map_to(Strings{"cd_rights", "columns", "digests", "foreign_keys", "parts", "triggers",
                     "unique_keys"},
             [](const std::string& name) {
               return std::string(trim(embedded_sql("postgresql/" + name + ".sql")));
             });
  return contains(kQueries, trim(sql));
}

class NativeConnection final : public Connection {
 public:
  explicit NativeConnection(const Address& address)
      : Connection(address, postgresql::dialect()), link_(address, Link::Purpose::Sql) {}

  int64_t execute_each(const std::string& sql, std::span<const Binding> /*all_text*/,
                       const RowBatch& rows) override {
    int64_t matched = 0;
    for (const Row row : rows) {
      Params params;
      for (size_t column = 0; column < rows.width(); ++column) params.emplace_back(row[column]);
      matched += execute(sql, params);
    }
    return matched;
  }

  std::unique_ptr<RowStream> open_stream(const Select& select) override;
  std::unique_ptr<RowLoader> load(const BulkInsert& into) override;

  std::string_view packed_format() const override { return "PostgreSQL's binary COPY"; }

  void notify(const std::string& channel) override { execute("NOTIFY " + channel); }

  void listen(const std::string& channel) override { execute("LISTEN " + channel); }

  bool await_notification(Duration limit) override {
    return link_.take_notifications() || (link_.await_input(limit) && link_.take_notifications());
  }

  // A proxy makes up the process id that it tells its client.
  bool is_direct() override {
    return query_value("SELECT pg_catalog.pg_backend_pid()") == std::to_string(link_.process_id());
  }

  // Gives the link to a step that may fail.
  template <typename Step>
  auto attempt(Step step) {
    try {
      return step(link_);
    } catch (const DatabaseError&) {
      set_spoiled(true);
      throw;
    }
  }

  void close() { link_.close(); }

 private:
  static Outcome outcome_of(const Result& result) {
    return {rows_of(result.get()), parse_integer(PQcmdTuples(result.get())).value_or(0)};
  }

  Outcome run(const std::string& sql, const Params& params) override {
    return outcome_of(attempt([&](Link& /*link*/) {
      return is_planned_once(sql) ? statements_.execute_with_one_plan(sql, params, in_transaction())
                                  : statements_.execute_once(sql, params);
    }));
  }

  Outcome run_often(const std::string& sql, const Params& params) override {
    return outcome_of(
        attempt([&](Link& /*link*/) { return statements_.execute_often(sql, params); }));
  }

  Link link_;
  StatementCache statements_{link_};
};

// A COPY under way. One that is abandoned takes its connection along: that is quicker and surer
// than cancelling it.
class Copy {
 public:
  Copy(NativeConnection& connection, const std::string& sql) : connection_(connection) {
    connection.execute(sql);
  }
  ~Copy() {
    if (!ended_) connection_.close();
  }
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;

  NativeConnection& connection() { return connection_; }
  bool ended() const { return ended_; }

  // Throws if the COPY failed; returns the number of its rows.
  int64_t end() {
    ended_ = true;
    const Result result = connection_.attempt([](Link& link) { return link.finish(); });
    return parse_integer(PQcmdTuples(result.get())).value_or(0);
  }

 private:
  NativeConnection& connection_;
  bool ended_ = false;
};

class CopyOut final : public RowStream {
 public:
  CopyOut(NativeConnection& connection, const Select& select)
      : copy_(connection, fmt::format("COPY (SELECT {} FROM {}\n) TO STDOUT{}",
                                      join(select.columns, ", "), select.from,
                                      select.raw_bytes || select.packed ? " (FORMAT binary)" : "")),
        width_(select.packed ? 1 : select.columns.size()),
        decode_(select.packed      ? pack_copy_binary
                : select.raw_bytes ? decode_copy_binary
                                   : decode_copy_line) {}

  bool next(RowBatch& batch) override {
    if (batch.width() != width_) batch = RowBatch(width_);
    batch.clear();
    copy_.connection().attempt([&](Link& link) {
      std::string_view message;
      while (!copy_.ended() && batch.memory() < kBatchBytes) {
        const Link::Arrival arrival = link.take_copy_data(message);
        if (arrival == Link::Arrival::Data) decode_(message, batch);
        if (arrival == Link::Arrival::NotYet) link.await_input();
        if (arrival == Link::Arrival::End) copy_.end();
      }
    });
    return !batch.empty();
  }

 private:
  Copy copy_;
  size_t width_;
  void (*decode_)(std::string_view, RowBatch&);
};

class CopyIn final : public RowLoader {
 public:
  CopyIn(NativeConnection& connection, const BulkInsert& into)
      : copy_(connection,
              fmt::format("COPY {} ({}) FROM STDIN{}", into.table, join(into.columns, ", "),
                          into.packed ? " (FORMAT binary)" : "")),
        table_(into.table),
        packed_(into.packed),
        may_skip_rows_(into.may_skip_rows),
        lines_(packed_ ? kBinaryHeader : "") {}

  void add(const RowBatch& rows) override {
    for (const Row row : rows) {
      if (packed_) {
        lines_ += row.bytes(1);
      } else {
        encode_copy_line(row, rows.width(), lines_);
      }
      if (lines_.size() >= kSendBytes) send();
    }
    sent_rows_ += static_cast<int64_t>(rows.size());
  }

  void finish() override {
    if (packed_) lines_ += kBinaryTrailer;
    send();
    copy_.connection().attempt([](Link& link) { link.end_copy_in(); });
    if (const int64_t stored = copy_.end(); stored != sent_rows_ && !may_skip_rows_) {
      throw Failure("{} took {} of {} rows: a trigger there drops rows", table_, stored,
                    sent_rows_);
    }
  }

  void give_up() override {
    try {
      finish();
    } catch (const Error& error) {
      log::debug("{}", error.what());
    }
  }

 private:
  static constexpr size_t kSendBytes = size_t{64} << 10;

  void send() {
    copy_.connection().attempt([this](Link& link) { link.put_copy_data(lines_); });
    lines_.clear();
  }

  Copy copy_;
  std::string table_;
  bool packed_;
  bool may_skip_rows_;
  std::string lines_;
  int64_t sent_rows_ = 0;
};

std::unique_ptr<RowStream> NativeConnection::open_stream(const Select& select) {
  return std::make_unique<CopyOut>(*this, select);
}

std::unique_ptr<RowLoader> NativeConnection::load(const BulkInsert& into) {
  return std::make_unique<CopyIn>(*this, into);
}

}  // namespace

std::unique_ptr<Connection> connect_natively(const Address& address) {
  return std::make_unique<NativeConnection>(address);
}

}  // namespace synchpoint::postgresql
