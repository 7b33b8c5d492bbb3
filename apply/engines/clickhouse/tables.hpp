#pragma once

#include "apply/engines/clickhouse/connection.hpp"
#include "apply/ports/versioned_rows.hpp"

namespace synchpoint::apply::clickhouse {

constexpr std::string_view kDurable = "SETTINGS fsync_after_insert = 1, fsync_part_directory = 1";

// Makes and alters the objects that dialect.hpp describes. Each step can be repeated.
class Tables {
 public:
  explicit Tables(Servers& servers) : servers_(servers) {}

  // What is written to, and read with its versions; quoted.
  std::string all_versions(const TableName& name) const;
  // For the requests that change its rows.
  std::string writer_id(const TableName& name) const;

  void create(const TableName& name, const TableDesign& design);
  void expose(const TableName& name);
  void alter(const TableName& name, const std::string& action);
  void rename(const TableName& from, const TableName& to);
  void truncate(const TableName& name);
  // A member's table, or a stage.
  void drop(const TableName& name);

  void create_successor(const TableName& stage, const TableName& table, const TableDesign& design);
  void take_over(const TableName& stage, const TableName& table);

  // As the server spells them.
  Strings types_of(const TableDesign& design);

 private:
  std::string shard_of(const TableName& stage) const;
  std::string distributing(const std::string& name, const std::string& shard);
  std::string definition(const TableDesign& design);
  bool is_as_designed(const TableName& name, const TableDesign& design);

  Servers& servers_;
};

}  // namespace synchpoint::apply::clickhouse
