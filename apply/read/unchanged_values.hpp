// Large values that an update left alone, and that PostgreSQL's log therefore lacks.
//
// A copy keeps what it has. The change carries a mark in the value's place, a net effect fills that
// in from an earlier change if there is one, and the update leaves the column out.
//
// Where the copy has no row to keep the value in, the value is read again from the source's row. It
// may be newer than the change, and is then set again by a later one. If the row is gone, a later
// change deletes it or gives it another key, so it is left out until then.
//
// Another row may have taken the key by the time of that reading. So once a member has read a value
// again, it does so at each change of key too, until its next refresh. It also does so for the
// changes that a repair has left to the stream: see Member::reread_synchpoint.
#pragma once

#include <functional>
#include <span>
#include "apply/mapping/bound_member.hpp"
#include "apply/set/endpoints.hpp"
#include "common/db/row_batch.hpp"

namespace synchpoint::apply {

// A mark has a byte that UTF-8 never has, and then the place of its CD row.
inline bool is_unchanged(Field value) { return value && value->starts_with("\xFFu"); }
// The first mark among the first `width` values, if there is one.
Field first_mark(Row row, size_t width);

// The SQL that concerns them, for a member that may_lack_values.
class UnchangedColumns {
 public:
  UnchangedColumns(const SourceEngine& engine, const Registration& registration,
                   const Mapping& mapping);

  // The value of a column, where `computed` may be made of one that is missing.
  std::string value(size_t index, const std::string& computed) const;
  // The last column of a select of changes: a letter for each value, or NULL if none is missing.
  std::string flags() const;
  // For the store: what finds the source's row for each of these marks.
  Select select_marked(const Strings& marks) const;
  // For each of those rows that the source has: its mark's place, and the values that it lacks.
  Select select_again(const RowBatch& marked) const;

 private:
  Strings finding_columns() const;

  struct Inputs {
    std::vector<int> ids;   // the columns outside the key that it is made of
    bool is_mixed = false;  // it is made of several, so it may change although one of them has not
    std::string live;       // its value in the source's row
  };

  const SourceEngine& engine_;
  const Registration& registration_;
  std::string live_row_;
  std::vector<Inputs> columns_;
};

// The changes that such a select gave, with marks where its flags say so.
RowBatch with_marks(const RowBatch& changes, size_t value_count);

// Reads one member's values again, for its writer.
class Rereader {
 public:
  // `await_connection` returns once the source's connection is free.
  Rereader(Source& source, const Registration& registration, const BoundMember& member,
           std::function<void()> await_connection)
      : source_(source),
        registration_(registration),
        member_(member),
        await_connection_(std::move(await_connection)) {}

  // Calls `write` with some of the rows at a time, each with a value in the place of its marks. It
  // leaves out those that the source no longer has under their keys.
  void fill(std::span<const Row> rows, const std::function<void(std::span<const Row>)>& write);

  // Whether the target's value cannot be relied on for the row with this mark.
  bool doubts(std::string_view mark, bool moves_key) const;
  // Makes the member remember that it has read a value again. Returns whether that is news.
  bool note_in(Member& member) const;

 private:
  Source& source_;
  const Registration& registration_;
  const BoundMember& member_;
  std::function<void()> await_connection_;
  bool has_read_ = false;
};

}  // namespace synchpoint::apply
