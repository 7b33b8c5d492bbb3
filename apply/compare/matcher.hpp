#pragma once

#include <unordered_map>
#include "apply/compare/comparison.hpp"

namespace synchpoint::apply {

// Pairs the two sides' rows of one group of buckets by their identity, in memory.
class Matcher {
 public:
  Matcher(RowImager& imager, const BoundMember& member)
      : imager_(imager),
        has_key_(member.key_width > 0),
        may_lack_rows_(member.may_lack_rows),
        changes_tell_all_(has_key_ && !may_lack_rows_ && !member.reads_ccd &&
                          !member.definition.form.is_replica()),
        rows_(member.columns.size()) {}

  void add_source(Row row);
  void add_target(Row row);
  // These come after those above.
  void add_beyond_subset(Row row);
  void add_arrival(Row row, bool is_new);
  void add_departure(Row row);

  // Returns the number of rows that changes in flight explain.
  int64_t list(bool with_equal_rows, const std::function<void(const Difference&)>& report) const;

 private:
  struct Entry {
    std::optional<uint32_t> source;  // indexes of rows_
    std::optional<uint32_t> target;
    int64_t source_copies = 0;
    int64_t target_copies = 0;
    int64_t gained = 0;  // by the changes in flight
    bool changed = false;
    bool foreseen = false;  // one of them leaves the row as the source has it, or lacks it
  };

  void keep(std::optional<uint32_t>& place, Row row);
  Entry* find(Row row);
  std::optional<Difference> judge(const Entry& entry) const;

  RowImager& imager_;
  bool has_key_;
  bool may_lack_rows_;
  bool changes_tell_all_;  // the last change to a key must leave it as the source has it
  RowBatch rows_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace synchpoint::apply
