#include "capture/engines/mariadb/log_engine.hpp"

#include "capture/engines/mariadb/binlog_reader.hpp"
#include "common/engines/mariadb/log_settings.hpp"
#include "common/engines/mariadb/source_engine.hpp"

namespace synchpoint::capture {
namespace {

class BinlogEngine final : public MariadbEngine, public LogEngine {
 public:
  using MariadbEngine::MariadbEngine;

  Binding cd_binding() const override { return Binding::Bytes; }

  std::vector<int64_t> log_ids(const Registration& registration) const override {
    return {table_id(registration)};
  }

  std::unique_ptr<LogReader> open_log(const std::string& bookmark,
                                      CatalogListener& catalog) override {
    note_log_faults(server());  // even if the log then cannot be opened
    if (!server().connection().query_flag("SELECT @@global.binlog_format = 'ROW'")) {
      throw UsageError(
          "binlog_format is not ROW, so Capture would hear neither changes nor signals. "
          "'synchpoint-capture check' tells what to set.");
    }
    some_place_ = server().end_of_log();
    return open_binlog(server(), bookmark, catalog);
  }

  LogPosition end_of_log() override { return {server().end_of_log().rank()}; }

  std::string spell(LogPosition position) const override {
    const mariadb::LogPlace place = some_place_.at(position.bytes);
    return fmt::format("{}:{}{}", place.file, place.offset, mariadb::server_suffix(server().id()));
  }

 private:
  mariadb::LogPlace some_place_;  // which tells the files' names
};

}  // namespace

std::unique_ptr<LogEngine> mariadb_log_engine(Connection& source) {
  return std::make_unique<BinlogEngine>(source);
}

}  // namespace synchpoint::capture
