// SQLite's triggers see no commits, so the changes of an unmarked transaction are known by their
// times: those with no real pause between them are one unit.
#pragma once

#include <cstdint>
#include "common/base/timestamp.hpp"

namespace synchpoint::apply {

class UnitFinder {
 public:
  // For each change in its turn: the `number` of the first of its unit. No transaction goes from
  // one `span` into another.
  int64_t unit_of(int64_t number, int64_t span, Timestamp time);

 private:
  bool is_pause_before(Timestamp time) const;

  int64_t unit_ = 0;
  int64_t span_ = 0;
  Timestamp began_;
  Timestamp last_;
  int64_t changes_at_last_ = 0;
};

}  // namespace synchpoint::apply
