// What a validation found.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include "apply/compare/comparison.hpp"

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
  std::optional<std::string> skipped;  // why
  int64_t rows_compared = 0;
  int64_t missing = 0;
  int64_t extra = 0;
  int64_t differing = 0;
  int64_t in_flight = 0;
  Strings ignored_columns;
  std::vector<Sample> samples;

  bool differs() const { return missing + extra + differing > 0; }
  // Counts it, and keeps the first few of each kind as samples.
  void add(const Difference& difference, const BoundMember& member, const RowImager& imager);
  // "12 rows compared: 1 missing, 0 extra, 0 differing"
  std::string summary() const;
};

struct Report {
  std::string set_name;
  std::vector<TableReport> tables;
  bool repaired = false;

  std::vector<TableName> differing_targets() const;
  std::string to_text() const;
  std::string to_json() const;
};

}  // namespace synchpoint::apply
