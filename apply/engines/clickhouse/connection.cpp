#include "apply/engines/clickhouse/connection.hpp"

#include <set>
#include "apply/engines/clickhouse/dialect.hpp"
#include "apply/engines/clickhouse/inserter.hpp"
#include "apply/engines/clickhouse/row_binary.hpp"
#include "common/db/copy_format.hpp"

namespace synchpoint::apply::clickhouse {
namespace {

// Moves the whole lines of a TabSeparated answer to the batch, up to one that has another width.
// That format is the text form of PostgreSQL's COPY.
void take_lines(std::string& answer, RowBatch& batch) {
  size_t start = 0;
  for (size_t end = 0; (end = answer.find('\n', start)) != std::string::npos; start = end + 1) {
    const std::string_view line = std::string_view(answer).substr(start, end + 1 - start);
    if (static_cast<size_t>(std::ranges::count(line, '\t')) + 1 != batch.width()) break;
    postgresql::decode_copy_line(line, batch);
  }
  answer.erase(0, start);
}

class Stream final : public RowStream {
 public:
  Stream(Host& host, const Select& select) : host_(host), width_(select.columns.size()) {
    host.start({spelt(fmt::format("SELECT {} FROM {}", join(select.columns, ", "), select.from))});
  }

  bool next(RowBatch& batch) override {
    batch = RowBatch(width_);
    for (size_t known = answer_.size(); batch.memory() < kBatchBytes && host_.read(answer_);
         known = answer_.size()) {
      if (answer_.find('\n', known) != std::string::npos) take_lines(answer_, batch);
    }
    if (batch.empty() && !answer_.empty())
      throw DatabaseError(Fault::Other, "", fmt::format("{} broke its answer off", host_.label()));
    return !batch.empty();
  }

 private:
  Host& host_;
  size_t width_;
  std::string answer_;
};

class Loader final : public RowLoader {
 public:
  Loader(Host& host, const BulkInsert& into) : inserter_(host, into.table, into.columns, "") {
    for (const Row row : Servers::ask(host, fmt::format("DESCRIBE (SELECT {} FROM {})",
                                                        join(into.columns, ", "), into.table)))
      types_.emplace_back(row[1].value_or(""));
  }

  void add(const RowBatch& rows) override {
    for (const Row row : rows) {
      for (size_t index = 0; index < types_.size(); ++index)
        append_field(row[index], types_[index], inserter_.buffer());
      inserter_.end_row();
    }
  }
  void finish() override { inserter_.finish(); }

 private:
  Inserter inserter_;
  std::vector<Type> types_;
};

}  // namespace

Servers::Servers(const Address& address)
    : Connection(address, clickhouse::dialect()),
      cluster_(option_of(parse_server_url(address), "cluster")) {
  if (address.host_count() > 1 && !cluster_) {
    throw UsageError(
        "{} lists several hosts, so name their cluster: add ?cluster=NAME. Otherwise give one "
        "host.",
        address.label());
  }
  for (size_t index = 0; index < address.host_count(); ++index)
    hosts_.emplace_back(address.at_host(index));
}

RowBatch Servers::ask(Host& host, const std::string& sql, const std::string& id) {
  std::string answer = host.run({spelt(sql), id});
  RowBatch rows(std::ranges::count(std::string_view(answer).substr(0, answer.find('\n')), '\t') +
                1);
  take_lines(answer, rows);
  return rows;
}

void Servers::execute_everywhere(const std::string& sql) {
  std::for_each(hosts_.rbegin(), hosts_.rend(), [&sql](Host& host) { ask(host, sql); });
}

void Servers::require_all_hosts() {
  if (!cluster_) return;
  std::set<std::string> listed;
  int64_t servers = 0;
  for (Host& host : hosts_) {
    const RowBatch found = ask(host,
                               "SELECT count(), anyIf(concat(shard_num, '.', replica_num), "
                               "is_local) FROM system.clusters WHERE cluster = " +
                                   enquote(*cluster_, '\''));
    Fields fields(found[0]);
    servers = fields.integer();
    const std::string place = fields.text();
    if (place.empty())
      throw UsageError("{} is no server of a cluster named {}. See its system.clusters.",
                       host.label(), *cluster_);
    listed.insert(place);
  }
  if (std::ssize(listed) == servers && listed.size() == hosts_.size()) return;
  throw UsageError(
      "the cluster {} has {}. List each once in the address, since Apply makes its tables on each.",
      *cluster_, count_of(servers, "server"));
}

Connection::Outcome Servers::run(const std::string& sql, const Params& params) {
  const auto value = [&](size_t index) {
    const auto& text = params.at(index).text;
    return text ? enquote(*text, '\'') : "NULL";
  };
  return {ask(hosts_.front(), params.empty() ? sql : replace_markers(sql, value))};
}

int64_t Servers::execute_each(const std::string& sql, std::span<const Binding> /*bindings*/,
                              const RowBatch& /*rows*/) {
  throw Failure("ClickHouse cannot change rows one by one, as this would: {}", sql);
}

std::unique_ptr<RowStream> Servers::open_stream(const Select& select) {
  return std::make_unique<Stream>(hosts_.front(), select);
}

std::unique_ptr<RowLoader> Servers::load(const BulkInsert& into) {
  return std::make_unique<Loader>(hosts_.front(), into);
}

}  // namespace synchpoint::apply::clickhouse
