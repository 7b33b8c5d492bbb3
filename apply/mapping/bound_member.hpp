#pragma once

#include "apply/model/subscription.hpp"
#include "apply/ports/target_rows.hpp"
#include "apply/ports/target_types.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

// A member's mapping, checked against its target table as that is now. Rows for it have the
// columns in this order, the key's first.
struct BoundMember {
  TableShape table;
  Mapping mapping;
  std::vector<WrittenColumn> columns;  // one for each of `mapping`
  size_t key_width = 0;
  bool by_whole_row = false;  // changes find their rows by all values, not by the key
  Strings extra_columns;      // the target's own
  Member definition;
  // In a condensed CCD the key is followed by this many columns that tell of the change, and so are
  // written for a delete too.
  size_t stamp_width = 0;
  // The changes do not tell whether a row met the filter before them.
  bool filter_is_blind = false;
  // A change may rightly find its row missing, or an insert find it there.
  bool may_lack_rows = false;
  // A change may lack a large value that it left alone; see apply/read/unchanged_values.hpp.
  bool may_lack_values = false;
  bool blurs_keys = false;           // its table may take two of the source's keys for one
  bool shares_keys_briefly = false;  // two of the source's rows may have one until their commit
  bool reads_ccd = false;            // whose engine may spell a float in its own way

  WrittenColumns key() const { return WrittenColumns(columns).first(key_width); }
  // Of the changes that found the table other than they assumed, those that should not have.
  int64_t unexpected(int64_t reworked) const { return may_lack_rows ? 0 : reworked; }
  // Only a replay shows whether two of the source's rows have one key.
  bool doubts_its_key() const {
    return blurs_keys || (definition.key_origin == KeyOrigin::Assumed &&
                          !definition.change_filter && !definition.is_join());
  }
  Strings column_names() const;
  Strings key_names() const;
  // The same columns in a table of ours that was made from them.
  BoundMember moved_to(const TableName& name) const;
  // How many of a row's values tell it from the others.
  size_t identity_width() const { return by_whole_row ? columns.size() : key_width; }
  // The condition that the rows which stand for the source's meet; empty if all do.
  std::optional<std::string> live_rows() const;
};

// Throws MemberError, with each reason and its remedy, if the table does not fit.
BoundMember bind_member(TargetTypes& engine, TableShape table, const Mapping& mapping,
                        const Member& member, const Registration& registration);

// Those outside the key whose change moves a row of a table that keeps versions. `table` may be
// null.
Mapping moving_columns(const Member& member, const Mapping& mapping, const TableShape* table);

// Whether judging its filters for the row as it was before an update takes before images.
bool filter_needs_images(const Member& member, const Registration& registration);
// Whether a filter cannot be judged for the row as it was before a change.
bool is_filter_blind(const Member& member, const Registration& registration);

// How the mapped values get into the column. Empty if it is of another kind.
std::optional<WrittenColumn> written_column(TargetTypes& engine, const Member& member,
                                            const MappedColumn& mapped, const Column& column);
// A source's value as an expression for the column. Empty if the column cannot hold it.
std::optional<std::string> literal_for(const TargetQueries& queries, const WrittenColumn& written,
                                       Field value);

// The target's column of that name, as the engine compares names.
const Column* find_column(const TargetTypes& engine, const TableShape& table,
                          const std::string& name);

// Throws UsageError if the target would take two of the columns for one.
void require_distinct_names(const TargetTypes& engine, const TableName& source,
                            const Mapping& mapping);

// The mapping without the columns that the source has dropped.
Mapping live_columns(Mapping mapping);

// Whether a source's changes tell a member enough of the rows as they were. Both throw UsageError.

// To judge its filter, where a guess will not do.
void require_known_rows(const Member& member, const Registration& registration);
// To find each row by its key, or by all its values.
void require_old_values(const Member& member, const Mapping& mapping,
                        const Registration& registration);

// For a table that may be shared: the member's own rows that meet the condition.
std::string within_share(const Member& member, const std::string& condition);

}  // namespace synchpoint::apply
