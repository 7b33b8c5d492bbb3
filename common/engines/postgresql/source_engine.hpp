#pragma once

#include "common/engines/postgresql/fingerprint.hpp"
#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

class PostgresqlEngine : public virtual SourceEngine {
 public:
  explicit PostgresqlEngine(Connection& source);

  std::vector<SourceTable> user_tables() override;
  Strings search_path() override;
  Findings check_server() override;
  Findings check_table(const Registration& planned) override;
  void install() override;
  void uninstall() override;
  std::optional<std::string> other_claim() override;
  bool store_sorts_alike() override;
  void copy_rows(const TableShape& table, Connection& to, const TableName& into) override;
  void end_own_store() override;
  std::string adopt_fingerprint(const Registration& moved) override;

  size_t max_name_bytes() const override;
  bool renames_cd_columns() const override;
  bool omits_unchanged_values() const override { return true; }
  std::string start_logging(const Registration& planned, Strings& notes) override;
  Strings stop_logging(const Registration& registration) override;
  Strings owner_statements(const std::vector<Registration>& planned) override;
  std::optional<int64_t> table_id(const TableName& name) override;
  int64_t table_id(const Registration& registration) const override;
  std::string start_log() override;
  LogBacklog backlog(const std::string& log_position) override;
  std::optional<FailoverOutlook> failover_outlook(const std::vector<OtherHost>& others) override;
  std::optional<std::string> writer_horizon() override;
  void await_visible(int64_t transaction_id) override;

 protected:
  Connection& source() const { return source_; }
  // Every commit asks for each of them, so they are parsed once. No OID in it is another
  // database's.
  const Fingerprint& fingerprint(const Registration& registration) const;

 private:
  void execute_all(const Strings& statements);

  Connection& source_;
  mutable std::optional<std::string> origin_;
  mutable std::map<int, std::pair<std::string, Fingerprint>> fingerprints_;
};

}  // namespace synchpoint::capture
