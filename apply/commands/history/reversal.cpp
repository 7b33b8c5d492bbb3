#include "apply/commands/history/reversal.hpp"

#include "apply/commands/history/past_state.hpp"
#include "apply/model/facts.hpp"

namespace synchpoint::apply {
namespace {

class Reverser {
 public:
  Reverser(const History& history, Position first, Position last)
      : history_(history),
        first_(first),
        last_(last),
        lineage_(history.lineages().back()),
        own_rows_(
            fmt::format("{} AND ibmsnap_commitseq BETWEEN {} AND {} AND ibmsnap_intentseq < {}",
                        lineage_.condition, first.value, last.value, kCopyIntent)) {}

  std::optional<Reversal> run() {
    require_recorded();
    const std::optional<Entry> first = end_entry(kInOrder);
    if (!first) return std::nullopt;
    if (history_.member().filter || history_.member().change_filter ||
        !history_.member().view_tables.empty())
      refuse("it has only some of its table's changes");
    result_ = {&history_, first->time, columns_at(*first)};
    if (map_to(columns_at(end_entry(kLatestFirst).value()), &FedColumn::column) !=
        map_to(result_.columns, &FedColumn::column))
      refuse("its table was altered amid those transactions. Undo them in two parts");
    history_.require_old_keys(result_.columns);
    std::vector<Entry> entries;
    history_.read_entries(result_.columns, own_rows_, kInOrder,
                          [&entries](Entry entry) { entries.push_back(std::move(entry)); });
    if (any_of(entries, [this](const Entry& entry) { return needs_earlier_row(entry); }))
      read_earlier_rows();
    for (Entry& entry : entries) reverse(std::move(entry));
    return std::move(result_);
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    throw UsageError("{} cannot tell how to undo position {}: {}.", history_.name(), first_.value,
                     reason);
  }

  std::optional<Entry> end_entry(const std::string& sorting) const {
    std::optional<Entry> found;
    history_.read_entries({}, own_rows_, sorting + " LIMIT 1",
                          [&found](Entry entry) { found = std::move(entry); });
    return found;
  }

  HistoryColumns columns_at(const Entry& entry) const {
    return PastState(history_, {entry.order.first, kCopyIntent}, entry.time).columns();
  }

  void require_recorded() {
    if (last_ > history_.recorded())
      refuse(fmt::format("it has only got as far as {}. Check the position, or run Apply first",
                         history_.recorded().value));
    for (const HistoryNote& note : lineage_.notes) {
      const bool covers = last_ > note.after && first_ <= note.through;
      if (covers && note.type == HistoryNote::Type::Pruning) refuse("that was pruned");
      if (covers && note.type == HistoryNote::Type::Gap)
        refuse("that is in a gap, because " + note.description);
      has_bare_deletes_ =
          has_bare_deletes_ || (covers && note.description.starts_with(HistoryNote::kBareDeletes));
    }
  }

  bool needs_earlier_row(const Entry& entry) const {
    if (entry.operation == Operation::Delete) return has_bare_deletes_;
    return entry.operation == Operation::Update &&
           any_of(result_.columns, [](const HistoryColumn& column) {
             return column.mapped.is_plain() && !column.old_value;
           });
  }

  Values key_of(const Values& values) const {
    Values key;
    for (size_t index = 0; index < values.size(); ++index) {
      if (result_.columns[index].is_key) key.push_back(values[index]);
    }
    return key;
  }

  // The last that the history has for each key that the transaction updated or deleted.
  void read_earlier_rows() {
    Strings key;
    Strings old_key;
    for (const HistoryColumn& column : result_.columns) {
      if (!column.is_key) continue;
      key.push_back(column.value.column.name);
      old_key.push_back(column.old_value.value().column.name);
    }
    const std::vector<Blind> spans = blind_spans(lineage_, result_.columns);
    for (const auto& [columns, operation] : {std::pair{old_key, 'U'}, {key, 'D'}}) {
      const std::string touched =
          history_.rows(fmt::format("{} AND ibmsnap_operation = '{}'", own_rows_, operation));
      const std::string earlier =
          fmt::format("{} AND ibmsnap_commitseq < {} AND {}", lineage_.condition, first_.value,
                      is_among(history_.table().columns_named(key),
                               "SELECT " + quote_list(columns) + " FROM " + touched));
      history_.read_entries(result_.columns, earlier, kInOrder, [&](Entry entry) {
        const bool is_stale =
            entry.operation == Operation::Delete || any_of(spans, [&](const Blind& span) {
              return span.after < last_ && entry.position() < span.through;
            });
        is_stale ? void(rows_.erase(key_of(entry.values)))
                 : void(rows_[key_of(entry.values)] = entry.values);
      });
    }
  }

  Values row_before(const Entry& entry) {
    Values before = entry.values;
    for (size_t index = 0; index < before.size() && entry.operation == Operation::Update; ++index) {
      if (result_.columns[index].old_value) before[index] = entry.old_values[index];
    }
    const auto known = rows_.extract(key_of(before));
    if (!needs_earlier_row(entry)) return before;
    if (known) return known.mapped();
    refuse(
        fmt::format("it lacks the values that the row ({}) had before. A history with "
                    "--before-images always has them",
                    join(key_of(before), ", ", shown_value)));
  }

  void reverse(Entry entry) {
    const auto add = [&](std::optional<Values> now, std::optional<Values> restored) {
      result_.edits.emplace(entry.order, RowEdit{0, std::move(now), std::move(restored)});
    };
    if (entry.operation == Operation::Truncate) {
      const std::string rows = PastState(history_, entry.order, entry.time).rows();
      return history_.read_values(result_.columns, rows,
                                  [&add](Values row) { add({}, std::move(row)); });
    }
    if (entry.operation == Operation::Delete) return add({}, row_before(entry));
    add(entry.values,
        entry.operation == Operation::Update ? std::optional(row_before(entry)) : std::nullopt);
    rows_[key_of(entry.values)] = entry.values;
  }

  const History& history_;
  Position first_;
  Position last_;
  Lineage lineage_;
  std::string own_rows_;
  bool has_bare_deletes_ = false;
  std::map<Values, Values> rows_;  // by their keys, as far as the transaction has come
  Reversal result_{};
};

}  // namespace

std::optional<Reversal> reversal_of(const History& history, Position first, Position last) {
  return Reverser(history, first, last).run();
}

}  // namespace synchpoint::apply
