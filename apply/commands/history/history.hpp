// A table with a row for each change, as the questions read it.
#pragma once

#include "apply/read/change.hpp"
#include "apply/set/chosen_set.hpp"
#include "apply/store/history_notes.hpp"

namespace synchpoint::apply {

// One row's values in the common form.
using Values = std::vector<std::optional<std::string>>;

// One of the history's columns that has, or had, the source's values.
struct HistoryColumn : FedColumn {
  MappedColumn mapped;
  WrittenColumn value;
  std::optional<WrittenColumn> old_value;
};

using HistoryColumns = std::vector<HistoryColumn>;

// A row of a history.
struct Entry {
  ChangeOrder order;
  Operation operation = Operation::Insert;
  Timestamp time;
  std::optional<std::string> actor;
  std::optional<std::string> login;
  Values values;
  Values old_values;  // of the columns that have one

  Position position() const { return {order.first}; }
  bool is_of_copy() const;
};

// A span of a history in which no position was given out twice. A restore of the source begins one.
struct Lineage {
  std::string condition;  // on its rows
  std::vector<HistoryNote> notes;
  bool is_latest = true;
};

class History {
 public:
  History(Target& target, const SubscriptionSet& set, Member member);

  Target& target() const { return *target_; }
  const Member& member() const { return member_; }
  const TableShape& table() const { return table_; }
  std::string name() const { return to_string(member_.target); }
  // All that it has ever had, with today's names and key.
  const HistoryColumns& columns() const { return columns_; }
  // How far it has every change; and the source's time then, if that is known.
  Position recorded() const { return member_.recorded_synchpoint.value_or(Position()); }
  std::optional<Timestamp> recorded_time() const { return recorded_time_; }

  // Oldest first; never empty.
  std::vector<Lineage> lineages() const;
  Lineage lineage_at(Timestamp time) const;

  // What follows FROM for the rows that meet the condition.
  std::string rows(const std::string& condition) const;
  // A time, to compare with ibmsnap_logmarker.
  std::string literal(Timestamp time) const;
  // Whether only all their values tell the source's rows apart.
  bool is_keyless(const HistoryColumns& columns) const;
  // Throws UsageError unless an update shows which row it changed.
  void require_old_keys(const HistoryColumns& columns) const;

  // `from` is what follows FROM, with the history's names for these columns.
  void read_values(const HistoryColumns& columns, const std::string& from,
                   const std::function<void(Values)>& take) const;
  // `tail` may sort and limit them.
  void read_entries(const HistoryColumns& columns, const std::string& condition,
                    const std::string& tail, const std::function<void(Entry)>& take) const;
  // The text of a fact, for a query's list. NULL if the history has no column for it.
  std::string fact_as_text(std::string_view fact) const;

 private:
  using Stored = std::pair<ColumnType, std::optional<WrittenColumn>>;

  std::optional<WrittenColumn> bind(const MappedColumn& mapped) const;
  Stored stored_fact(std::string_view fact) const;
  void read(const std::vector<Stored>& columns, const std::string& from,
            const std::function<void(Values)>& take) const;

  Target* target_;
  Member member_;
  TableShape table_;
  Mapping mapping_;
  HistoryColumns columns_;
  std::vector<HistoryNote> notes_;
  std::optional<Timestamp> recorded_time_;
};

// The histories of a set that the user has named; or all that it has. Throws UsageError.
struct ChosenHistories {
  explicit ChosenHistories(const SetChoice& choice);

  Target target;
  SubscriptionSet set;
  std::vector<History> all;
  std::vector<Member> others;  // of the set, that are no histories
};

// Conditions on a history's rows, by their order.
std::string is_before(ChangeOrder order);
std::string is_after(ChangeOrder order);
constexpr const char* kInOrder = " ORDER BY ibmsnap_commitseq, ibmsnap_intentseq";
constexpr const char* kLatestFirst = " ORDER BY ibmsnap_commitseq DESC, ibmsnap_intentseq DESC";

// A value without the tag that one from SQLite may have.
std::string plain_text(std::string_view value);
// The same in quotes, unless it is a number, and with nothing that could steer a terminal.
std::string shown_value(const std::optional<std::string>& value);

}  // namespace synchpoint::apply
