#pragma once

#include "common/engines/mariadb/cascades.hpp"
#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

class MariadbEngine : public virtual SourceEngine {
 public:
  explicit MariadbEngine(Connection& source);

  std::vector<SourceTable> user_tables() override;
  Strings search_path() override;
  Findings check_server() override;
  Strings settings_that_lose_writes() override;
  Findings check_table(const Registration& planned) override;
  void install() override;
  void uninstall() override;
  void copy_rows(const TableShape& table, Connection& to, const TableName& into) override;
  std::string cd_type(const ColumnType& type) const override;
  std::string narrow_cd_type(const ColumnType& type) const override;
  std::string widening(const std::string& cd_column, const ColumnType& type) const override;
  std::string_view cd_table_options() const override;
  size_t max_name_bytes() const override;
  void alter_cd_table(Connection& source, const Registration& before,
                      const Strings& statements) override;
  std::string start_logging(const Registration& planned, Strings& notes) override;
  Strings stop_logging(const Registration& registration) override;
  Strings owner_statements(const std::vector<Registration>& planned) override;
  std::optional<int64_t> table_id(const TableName& name) override;
  int64_t table_id(const Registration& registration) const override;
  std::string start_log() override;
  LogBacklog backlog(const std::string& log_position) override;
  std::optional<FailoverOutlook> failover_outlook(const std::vector<OtherHost>& others) override;

 protected:
  Server& server() { return server_; }
  const Server& server() const { return server_; }

 private:
  Connection& source_;
  Server server_;
  ForeignKeyGraph foreign_keys_{server_};  // for one command's work
};

}  // namespace synchpoint::capture
