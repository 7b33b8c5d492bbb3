// What a validation found.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include "apply/commands/sets/refresh_request.hpp"
#include "apply/compare/comparison.hpp"
#include "common/base/error.hpp"

namespace synchpoint::apply {

struct Sample {
  struct Value {
    std::string column;
    std::optional<std::string> source;
    std::optional<std::string> target;
  };

  Difference::Kind kind;
  std::vector<Value> key;      // or, without one, the first columns
  std::vector<Value> columns;  // that differ
};

struct TableReport {
  TableName source;
  TableName target;
  int member_number = 0;
  std::optional<std::string> skipped;    // why it is not meant to equal its source
  std::optional<std::string> undecided;  // why there is no telling just now
  int64_t rows_compared = 0;
  int64_t missing = 0;
  int64_t extra = 0;
  int64_t differing = 0;
  int64_t in_flight = 0;
  Strings ignored_columns;
  std::vector<Sample> samples;
  Strings miscounts;              // where a server's counts differ from what was read
  Strings miscomputed;            // the target's generated columns that differ
  bool outlasts_changes = false;  // as a Difference can
  int shape_level = 0;            // of its member

  bool has_differing_rows() const { return missing + extra + differing > 0; }
  bool differs() const { return has_differing_rows() || !miscounts.empty(); }
  bool agrees() const { return !differs() && !skipped && !undecided; }
  bool is_beyond_repair() const { return !miscounts.empty() || !miscomputed.empty(); }
  // As the JSON has it. Only "equal" says that all of it was compared.
  std::string_view result() const;
  // Counts it, and keeps the first few of each kind as samples.
  void add(const Difference& difference, const BoundMember& member, const RowImager& imager);
  // "12 rows compared: 1 missing, 0 extra, 0 differing"
  std::string summary() const;
};

struct Report {
  std::string set_name;
  Timestamp began = current_time();
  std::vector<TableReport> tables;
  bool repaired = false;
  Position position;  // of the set
  Strings drift;      // of its schema

  bool is_all_equal() const;
  std::vector<Repair> repairs() const;
  // Differences unless they were repaired, and else TryLater if a table is undecided.
  ExitCode exit_code() const;
  std::string to_text() const;
  std::string to_json() const;
};

}  // namespace synchpoint::apply
