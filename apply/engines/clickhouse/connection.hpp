#pragma once

#include <list>

#include "apply/engines/clickhouse/host.hpp"
#include "apply/engines/clickhouse/types.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::apply::clickhouse {

// One server, or all of a cluster. What Connection offers goes to the first.
class Servers final : public Connection {
 public:
  explicit Servers(const Address& address);

  static Servers& of(Connection& connection) { return dynamic_cast<Servers&>(connection); }

  const std::optional<std::string>& cluster() const { return cluster_; }
  // The first comes first.
  std::list<Host>& hosts() { return hosts_; }

  // Statements have standard literals and names, as ours do everywhere.
  static RowBatch ask(Host& host, const std::string& sql, const std::string& id = "");
  // On the first host last, so that what it describes is everywhere.
  void execute_everywhere(const std::string& sql);
  // Throws UsageError unless the address lists the cluster's servers.
  void require_all_hosts();

  int64_t execute_each(const std::string& sql, std::span<const Binding> bindings,
                       const RowBatch& rows) override;
  std::unique_ptr<RowStream> open_stream(const Select& select) override;
  std::unique_ptr<RowLoader> load(const BulkInsert& into) override;

 private:
  Outcome run(const std::string& sql, const Params& params) override;

  std::optional<std::string> cluster_;
  std::list<Host> hosts_;
};

}  // namespace synchpoint::apply::clickhouse
