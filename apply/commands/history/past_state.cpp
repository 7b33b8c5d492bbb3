#include "apply/commands/history/past_state.hpp"

#include "apply/model/facts.hpp"

namespace synchpoint::apply {
namespace {

using Type = HistoryNote::Type;

std::optional<ChangeOrder> first_order(const History& history, const std::string& condition,
                                       const char* sorting) {
  const RowBatch found = history.target().connection->query(
      fmt::format("SELECT ibmsnap_commitseq, ibmsnap_intentseq FROM {}{} LIMIT 1",
                  history.rows(condition), sorting));
  if (found.empty()) return std::nullopt;
  Fields fields(found[0]);
  return ChangeOrder{fields.integer(), fields.integer()};
}

// An earlier release noted no time of the source's. Its own is no sooner.
Timestamp end_time(const HistoryNote& note) { return note.through_time.value_or(note.noted); }

std::string shown(Timestamp time) { return to_string(time) + " UTC"; }

}  // namespace

ChangeOrder cut_at(const std::vector<History>& histories, Timestamp time) {
  ChangeOrder cut{INT64_MAX, 0};
  for (const History& history : histories) {
    const Lineage lineage = history.lineage_at(time);
    const auto later = first_order(
        history,
        fmt::format("{} AND ibmsnap_logmarker >= {}", lineage.condition, history.literal(time)),
        kInOrder);
    // A copy has a position's place after its transaction's.
    if (later) cut = std::min(cut, {later->first, later->second / kCopyIntent * kCopyIntent});
    if (!lineage.is_latest) continue;
    const Position recorded = history.recorded();
    if ((!later || later->first > recorded.value) && time > history.recorded_time()) {
      throw UsageError(
          "{} has yet to get the changes up to {}{}. Give an earlier time, or first run: "
          "synchpoint-apply run --once --catch-up",
          history.name(), shown(time),
          history.recorded_time() ? "; it has those up to " + shown(*history.recorded_time()) : "");
    }
    cut = std::min(cut, {recorded.next().value, 0});
  }
  return cut;
}

std::vector<Blind> blind_spans(const Lineage& lineage, const HistoryColumns& columns) {
  std::vector<Blind> spans;
  for (auto note = lineage.notes.begin(); note != lineage.notes.end(); ++note) {
    const bool lacks_values =
        any_of(columns, [&note](auto& column) { return contains(note->lacking, column.column); });
    const bool missed_writes = note->type == Type::Refresh && note->after;
    if (note->type != Type::Gap && !lacks_values && !missed_writes) continue;
    const Position after = note->after.value_or(Position());
    const auto copy = std::find_if(note, lineage.notes.end(), std::mem_fn(&HistoryNote::is_copy));
    const Position next_copy = copy == lineage.notes.end() ? Position() : copy->through.value();
    spans.push_back({&*note, after, note->through.value_or(std::max(after.next(), next_copy))});
  }
  return spans;
}

PastState::PastState(const History& history, ChangeOrder cut, Timestamp time)
    : history_(history), cut_(std::move(cut)), time_(time), lineage_(history.lineage_at(time)) {
  truncation_ = last_row("ibmsnap_operation = 'T'");
  for (const HistoryNote& note : lineage_.notes) {
    if (!note.is_copy()) continue;
    const bool has_begun = truncation_ && truncation_->first == note.through.value().value &&
                           truncation_->second >= kCopyIntent;
    if (has_begun || (end_time(note) < time && note.through.value().value < cut_.first))
      copy_ = note;
  }
  choose_columns();
}

std::optional<ChangeOrder> PastState::last_row(const std::string& condition) const {
  return first_order(
      history_, fmt::format("{} AND {} AND {}", lineage_.condition, is_before(cut_), condition),
      kLatestFirst);
}

std::string PastState::range() const {
  Strings conditions{lineage_.condition, is_before(cut_)};
  if (truncation_) conditions.push_back(is_after(*truncation_));
  if (copy_ && !copy_->repeated.empty()) {
    conditions.push_back(fmt::format(
        "ibmsnap_commitseq NOT IN ({})",
        join(copy_->repeated, ", ", [](Position each) { return std::to_string(each.value); })));
  }
  return join(conditions, " AND ");
}

// The log does not say just when a table was altered, only that it was between two cycles. For a
// time between those, a new column counts once it has values, and a dropped one for as long as it
// has.
void PastState::choose_columns() {
  std::vector<std::vector<FedColumn>> shapes;  // that it may have had, oldest first
  bool may_be_todays = true;
  for (const Lineage& lineage : history_.lineages()) {
    for (const HistoryNote& note : lineage.notes) {
      if (note.type != Type::SchemaChange || time_ > note.noted || !may_be_todays) continue;
      shapes.push_back(note.columns);  // which an earlier release did not note
      may_be_todays = note.columns.empty() || time_ > note.after_time;
    }
  }
  const HistoryColumns& all = history_.columns();
  if (may_be_todays) {
    auto& todays = shapes.emplace_back();
    std::ranges::copy_if(all, std::back_inserter(todays),
                         [](auto& each) { return !each.mapped.dropped; });
  }
  const int64_t last = shapes.size() > 1 ? last_row("1 = 1").value_or(ChangeOrder()).first : 0;
  const auto& oldest = *std::ranges::find_if(shapes, [](auto& shape) { return !shape.empty(); });
  const auto place_of = [&all](const HistoryColumn& column) {
    return std::ranges::find_if(all, [&column](const HistoryColumn& each) {
      return each.column == column.column ||
             (column.mapped.column_id && each.mapped.column_id == column.mapped.column_id);
    });
  };
  for (HistoryColumn column : all) {
    const FedColumn* then = nullptr;
    bool is_possible = false;
    bool is_gone = false;
    for (const auto& shape : shapes) {
      const FedColumn* fed = find_by(shape, &FedColumn::column, column.column);
      if (then == nullptr) then = fed;
      is_possible = is_possible || fed != nullptr || shape.empty();
      is_gone = is_gone || (fed != nullptr && shapes.size() > 1 && fed->last_fed &&
                            last > fed->last_fed->value);
    }
    const bool was_there = find_by(shapes.front(), &FedColumn::column, column.column) != nullptr;
    if (!is_possible || is_gone) continue;
    if (!was_there &&
        !last_row(fmt::format("{} AND {} IS NOT NULL", range(), quote(column.value.column.name))))
      continue;
    if (then != nullptr) column.name = then->name;
    column.is_key = then != nullptr && then->is_key &&
                    find_by(oldest, &FedColumn::column, column.column) != nullptr;
    column.name = unused_name(column.name, std::string::npos, map_to(columns_, &FedColumn::name));
    // One that has got another type keeps its place among the source's.
    const auto place = std::ranges::find_if(
        columns_, [&](const HistoryColumn& other) { return place_of(other) > place_of(column); });
    columns_.insert(place, std::move(column));
  }
}

void PastState::require_known() const {
  const Member& member = history_.member();
  const auto refuse = [&](const std::string& reason) {
    throw UsageError("{} cannot tell how its table stood at {}: {}.", history_.name(), shown(time_),
                     reason);
  };
  if (!member.kind->starts_full())
    refuse("it has only changes. Subscribe a history with --complete");
  if (member.change_filter) refuse("it has only the changes that its --changes-where lets through");
  history_.require_old_keys(columns_);
  if (!copy_) {
    const HistoryNote* first = find_by(lineage_.notes, &HistoryNote::is_copy, true);
    refuse(first == nullptr ? "it has yet to get its first copy"
                            : "it begins at " + shown(end_time(*first)));
  }
  const Position base{
      std::max(copy_.value().through.value().value, truncation_.value_or(ChangeOrder()).first)};
  for (const HistoryNote& note : lineage_.notes) {
    if (note.type != Type::Pruning || base > note.through) continue;
    // Only a history that other sets can read keeps its older rows for as long as the source does.
    if (!member.ccd_registration)
      refuse("rows that it would take were pruned. It can again after a refresh");
    if (time_ <= end_time(note)) refuse("it was pruned up to " + shown(end_time(note)));
  }
  for (const auto& [note, after, through] : blind_spans(lineage_, columns_)) {
    if (base >= through || cut_.first <= after.value || time_ <= note->after_time) continue;
    const auto next =
        std::ranges::find_if(lineage_.notes, [through = through](const HistoryNote& each) {
          return each.is_copy() && each.through >= through;
        });
    refuse(fmt::format(
        "that is in a gap, which begins after {} and {}. Its note says: {}",
        note->after_time ? shown(*note->after_time) : fmt::format("position {}", after.value),
        next == lineage_.notes.end() ? "lasts until it is refreshed"
                                     : "ends at " + shown(end_time(*next)),
        note->description));
  }
}

// Each change as the arrival (1) or the departure (-1) of a row, and an update as both.
std::string PastState::changes(const HistoryColumns& identity) const {
  const TargetQueries& queries = history_.target().queries;
  const auto select = [&](const std::string& sign, bool is_old, const std::string& condition) {
    Strings list = map_to(columns_, [](auto& column) { return quote(column.value.column.name); });
    for (size_t part = 0; part < identity.size(); ++part) {
      const WrittenColumn& column =
          is_old ? identity[part].old_value.value() : identity[part].value;
      const bool is_integer = column.column.type.kind == TypeKind::Integer;
      list.push_back(fmt::format("{} AS ibmsnap_id{}",
                                 is_integer ? quote(column.column.name) : queries.exactly(column),
                                 part));
    }
    return fmt::format(
        "    SELECT {}, ibmsnap_commitseq, ibmsnap_intentseq, {} AS ibmsnap_sign\n    FROM {}",
        join(list, ", "), sign, history_.rows(range() + condition));
  };
  std::string moves = " AND ibmsnap_operation = 'U'";
  if (!history_.is_keyless(columns_)) {
    moves += fmt::format(
        " AND ({})", join(identity, " OR ", [&queries](const HistoryColumn& column) {
          return queries.exactly(column.value) + " <> " + queries.exactly(column.old_value.value());
        }));
  }
  return select("CASE WHEN ibmsnap_operation = 'D' THEN -1 ELSE 1 END", false, "") +
         "\n    UNION ALL\n" + select("-1", true, moves);
}

std::string PastState::rows() const {
  require_known();
  const bool is_keyless = history_.is_keyless(columns_);
  HistoryColumns identity = columns_;
  std::erase_if(identity, [is_keyless](auto& column) {
    return is_keyless ? !column.old_value : !column.is_key;
  });
  size_t part = 0;
  const std::string same_row =
      identity.empty() ? "" : "PARTITION BY " + join(identity, ", ", [&part](auto& /*column*/) {
                                return fmt::format("ibmsnap_id{}", part++);
                              });
  // A key has what came last to it. Of equal rows, as many stay as have come and not gone.
  const std::string ranks = fmt::format(
      fmt::runtime(
          is_keyless ? "row_number() OVER ({0} ORDER BY ibmsnap_sign DESC) AS ibmsnap_rank, "
                       "sum(ibmsnap_sign) OVER ({0}) AS ibmsnap_kept"
                     : "row_number() OVER ({0}{1}) AS ibmsnap_rank, ibmsnap_sign AS ibmsnap_kept"),
      same_row, kLatestFirst);
  return fmt::format(
      "(\n  SELECT {}, {}\n  FROM (\n{}\n  ) AS ibmsnap_changes\n) AS ibmsnap_ranked\nWHERE "
      "ibmsnap_kept > 0 AND ibmsnap_rank <= ibmsnap_kept",
      join(columns_, ", ", [](auto& column) { return quote(column.value.column.name); }), ranks,
      changes(identity));
}

}  // namespace synchpoint::apply
